"""A hundred jobs on one asyncio loop, of which one waits long for its input."""

import asyncio
import hashlib

import iprof


async def job(number: int) -> None:
    with iprof.task("job", f"job {number}") as task:
        await asyncio.sleep(0.4 if number == 42 else 0.001)
        with iprof.zone("hash", task):
            hashlib.sha256(bytes(10000)).digest()


async def main() -> None:
    await asyncio.gather(*map(job, range(100)))


asyncio.run(main())
