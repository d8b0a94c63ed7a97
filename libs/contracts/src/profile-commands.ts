import type { RuntimeProfile } from './api/profiles.js';

export type ProfileCommand = Pick<RuntimeProfile, 'protocol_family' | 'command_name' | 'fixed_args'>;

/** What a machine's owner agrees to. The server offers a profile there only while this stays the same. */
export const profileFingerprint = ({ protocol_family, command_name, fixed_args }: ProfileCommand): string =>
  JSON.stringify([protocol_family, command_name, ...fixed_args]);
