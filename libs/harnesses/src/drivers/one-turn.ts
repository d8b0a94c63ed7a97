/** The tools that take one prompt a process, each in a protocol of its own. */
import type { Launching } from '../descriptor.js';
import type { Channel, Driver, Protocol } from './driver.js';
import type { Turn } from './turn.js';

type Reader = Omit<Driver, 'start'>;

/** Linux takes 128 KiB in one argument. */
const MAX_ARGUMENT_BYTES = 100 * 1024;

/** @param begin Closes the tool's input, with the prompt if it goes there, and returns what reads the output. */
export const oneTurn = (name: string, begin: (turn: Turn, channel: Channel, run: Launching) => Reader): Protocol => ({
  name,
  isLongLived: false,
  connect(channel, run) {
    const driver: Driver = { start: (turn) => void Object.assign(driver, begin(turn, channel, run)) };
    return driver;
  },
});

/** For a tool that takes its prompt only as an argument. One that is too long for that goes by a file. */
export function promptArgument({ prompt, write }: Launching): string {
  if (Buffer.byteLength(prompt) > MAX_ARGUMENT_BYTES)
    return `Your task is in the file ${write('scratch', 'prompt.md', prompt)}. Read all of it first, and then do it.`;
  return prompt.startsWith('-') ? ` ${prompt}` : prompt;
}
