/**
 * The few system calls that lead out of every namespace, as a seccomp filter: the kernel's keyrings, which a run would
 * inherit from the daemon's login, sockets to the hypervisor, and io_uring, which can make those sockets too.
 * It also lets `fallocate` only give space back, because one call could take a whole disk before any sample saw it.
 */

/** The numbers of `add_key`, `request_key`, `keyctl`, `socket` and `fallocate`, by the kernel's code for each instruction set. */
const INSTRUCTION_SETS = {
  x64: { code: 0xc000003e, keyring: [248, 249, 250], socket: 41, fallocate: 285 },
  ia32: { code: 0x40000003, keyring: [286, 287, 288], socket: 359, fallocate: 324 },
  arm64: { code: 0xc00000b7, keyring: [217, 218, 219], socket: 198, fallocate: 47 },
  arm: { code: 0x40000028, keyring: [309, 310, 311], socket: 281, fallocate: 352 },
};
const IO_URING_SETUP = 425;
const AF_VSOCK = 40;
const PUNCH_HOLE = 0x02;
/** The x32 form of a call has this bit, and x64's code. */
const X32_BIT = 0x40000000;

const [LOAD, AND, JUMP_IF_EQUAL, RETURN] = [0x20, 0x54, 0x15, 0x06];
/** Where the filter finds a call's number, instruction set and arguments. */
const [NUMBER, INSTRUCTION_SET, FIRST_ARGUMENT, SECOND_ARGUMENT] = [0, 4, 16, 24];
const ALLOW = 0x7fff0000;
/** Fails with ENOSYS, which programs take to mean that the kernel lacks the feature. */
const REFUSE = 0x00050000 | 38;
/** Fails with EOPNOTSUPP, as on a file system that lacks the feature. The C library then writes the file instead. */
const UNSUPPORTED = 0x00050000 | 95;

type Instruction = [operation: number, skipIfTrue: number, skipIfFalse: number, value: number];

const load = (offset: number): Instruction => [LOAD, 0, 0, offset];
const answer = (verdict: number): Instruction => [RETURN, 0, 0, verdict];
const ifEqual = (value: number, then: Instruction[]): Instruction[] => [
  [JUMP_IF_EQUAL, 0, then.length, value],
  ...then,
];

/** Returns nothing on a processor whose numbers are not listed. */
export function systemCallFilter(): Buffer | undefined {
  if (!(process.arch in INSTRUCTION_SETS)) return undefined;
  const program = [
    load(INSTRUCTION_SET),
    ...Object.values(INSTRUCTION_SETS).flatMap(({ code, keyring, socket, fallocate }) =>
      ifEqual(code, [
        load(NUMBER),
        [AND, 0, 0, ~X32_BIT >>> 0],
        ...[...keyring, IO_URING_SETUP].flatMap((call) => ifEqual(call, [answer(REFUSE)])),
        ...ifEqual(fallocate, [
          load(SECOND_ARGUMENT),
          [AND, 0, 0, PUNCH_HOLE],
          ...ifEqual(0, [answer(UNSUPPORTED)]),
          answer(ALLOW),
        ]),
        ...ifEqual(socket, [load(FIRST_ARGUMENT), ...ifEqual(AF_VSOCK, [answer(REFUSE)])]),
        answer(ALLOW),
      ]),
    ),
    answer(REFUSE),
  ];
  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [operation, skipIfTrue, skipIfFalse, value]] of program.entries()) {
    bytes.writeUInt16LE(operation, index * 8);
    bytes.set([skipIfTrue, skipIfFalse], index * 8 + 2);
    bytes.writeUInt32LE(value, index * 8 + 4);
  }
  return bytes;
}
