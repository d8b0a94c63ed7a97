import { existsSync, statSync, watch } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Coalescer } from '@retinue/flow';
import { notice } from './output.js';

/** More than any line of the log needs. */
const BYTES_PER_LINE = 4_096;

async function lastLines(file: FileHandle, size: number, count: number): Promise<string[]> {
  if (count <= 0 || size === 0) return [];
  const tail = Buffer.alloc(Math.min(size, (count + 1) * BYTES_PER_LINE));
  await file.read(tail, 0, tail.length, size - tail.length);
  return tail
    .toString()
    .split(/(?<=\n)/)
    .slice(-count);
}

/** The open file is read to its end before the one that took its name, so a rotation loses no line. */
function follow(path: string, file: FileHandle, position: number): void {
  const printNew = async (): Promise<void> => {
    const current = statSync(path, { throwIfNoEntry: false });
    const { ino, size } = await file.stat();
    if (size > position) {
      const added = await buffer(file.createReadStream({ start: position, end: size - 1, autoClose: false }));
      process.stdout.write(added);
    }
    position = size;
    if (!current || current.ino === ino) return;
    await file.close();
    [file, position] = [await open(path), 0];
    reader.poke();
  };
  const reader = new Coalescer<void>(printNew, (error) => notice(String(error)));
  watch(dirname(path), (_, name) => (!name || name === basename(path)) && reader.poke());
  reader.poke();
}

export async function printLog(path: string, count: number, follows: boolean): Promise<void> {
  if (!existsSync(path)) throw new Error('The daemon has no log yet.');
  const file = await open(path);
  const { size } = await file.stat();
  let lines = await lastLines(file, size, count);
  for (let age = 1; lines.length < count && existsSync(`${path}.${age}`); age += 1) {
    const older = await open(`${path}.${age}`);
    lines = [...(await lastLines(older, (await older.stat()).size, count - lines.length)), ...lines];
    await older.close();
  }
  process.stdout.write(lines.join(''));
  return follows ? follow(path, file, size) : file.close();
}
