/** Marks the tests of a file that need a real tool, or take long. `npm test` leaves them out unless it is given the file. */
export const slow = process.env.TIER === 'quick' ? { it: it.skip, describe: describe.skip } : { it, describe };
