/** Runs the stack that one of Jest's workers shares between its files, until that worker ends. */
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { writeJsonFile } from '@retinue/home';
import { Stack } from '@retinue/testing';

const addressFile = process.argv[2]!;

// Ctrl-C ends the worker, and this process then cleans up.
process.on('SIGINT', () => undefined);
const workerEnded = once(process.stdin.resume(), 'close');

const stack = await Stack.start();
writeJsonFile(addressFile, { ...stack.address, firstOwner: stack.owner.token });
await workerEnded;
rmSync(addressFile);
await stack.stop();
