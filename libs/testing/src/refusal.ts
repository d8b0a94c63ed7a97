import type { RetinueError } from '@retinue/contracts';

/** How a call was refused: by the field that it got wrong, or else by its error's code. */
export const refusal = (call: Promise<unknown>): Promise<string> =>
  call.then(
    () => 'accepted',
    ({ code, errors }: RetinueError) => errors?.[0]?.field ?? code,
  );
