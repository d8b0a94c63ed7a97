/**
 * A server that takes credentials to a machine shows them to that machine's owner. So an approval names the people
 * whose machines may have them, and moving the agent to someone else's machine needs a new one.
 */
import { AssignmentRow } from './assignment.entity.js';
import { LibraryServerRow } from './library-server.entity.js';

export const needsApproval = ({ machine_reason, holds_credentials, open_to_all }: LibraryServerRow): boolean =>
  machine_reason !== null && holds_credentials && !open_to_all;

export function waitsForApproval(
  server: LibraryServerRow,
  { approved_for }: Pick<AssignmentRow, 'approved_for'>,
  machineOwnerIds: string[],
): boolean {
  if (!needsApproval(server) || approved_for === null) return false;
  return machineOwnerIds.length === 0
    ? approved_for.length === 0
    : machineOwnerIds.some((id) => !approved_for.includes(id));
}
