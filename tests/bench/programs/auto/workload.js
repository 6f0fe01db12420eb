// A bit of all that an interpreter does. Its errors are longjmps, and its parsers recurse in C.
function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function tree(depth, seed) {
  if (depth === 0) return seed % 3 ? seed : "leaf " + seed;
  var left = tree(depth - 1, (seed * 7 + 1) % 1009);
  return seed % 2 ? [left, tree(depth - 1, seed + 3)] : { left: left, right: tree(depth - 1, seed + 5) };
}

function expression(depth, seed) {
  if (depth === 0) return String(seed);
  var inner = expression(depth - 1, (seed * 13 + 5) % 1013);
  return ["(" + inner + "+1)", "[" + inner + "][0]", "Math.abs(" + inner + ")", "({a:" + inner + "}).a"][seed % 4];
}

function round(number) {
  var sum = fibonacci(16);
  var words = [];
  for (var i = 0; i < 200; i++) words.push("word" + ((i * 7919 + number) % 1000));
  words.sort(function (a, b) { return a < b ? -1 : a > b ? 1 : 0; });
  sum += words.join(" ").replace(/(\w)o(\w+)/g, "$2$1").length;
  sum += JSON.stringify(JSON.parse(JSON.stringify(tree(6, number)))).length;
  sum += eval(expression(8, number));
  for (i = 0; i < 30; i++) {
    try {
      [i].forEach(function (value) { throw new RangeError("bad " + value); });
    } catch (error) {
      sum += error.message.length;
    }
  }
  return sum;
}

var total = 0;
for (var number = 0; number < scale; number++) total += round(number);
total;
