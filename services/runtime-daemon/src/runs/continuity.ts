/** Whether a conversation's session can go on, and what a new one is told in its place. */
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Dispatch, Recap } from '@retinue/contracts';
import { readJsonFile } from '@retinue/home';
import type { RunDirectory } from '../launch/run-directory.js';
import { digest } from '../system/digest.js';
import type { InstalledTool } from '../tool-settings/installed-tool.js';

export const LOST = 'The earlier session could not be resumed';
const MOVED = 'The conversation has moved here from another machine';
const KEEPS_INSTRUCTIONS = "The agent's instructions or skills have changed, and this tool would keep the old ones";
const KEEPS_SETTING = 'The model, thinking level or service tier was cleared, and the session would keep the old one';

/** Where the files of the conversation's earlier turns are. */
export type Whereabouts = 'here' | 'moved' | 'removed';

export const FILES_ARE: Record<Whereabouts, string> = {
  here: 'The directory is as it was left.',
  moved: 'Files that were not pushed are on the other machine.',
  removed: "This conversation's directory has been removed since its last run, with whatever was not pushed.",
};

/** This must be asked before the run makes its directory. */
export function whereaboutsOf({ has_history, has_moved }: Dispatch, directory: RunDirectory): Whereabouts {
  if (has_moved) return 'moved';
  return has_history && !existsSync(directory.work) ? 'removed' : 'here';
}

/** What the conversation's session was last given, kept beside its directory. */
interface Given {
  session_id: string | null;
  instructions: string;
  settings: string[];
}

const fileIn = (directory: RunDirectory): string => join(directory.path, 'session.json');

const givenBy = (dispatch: Dispatch): Given => ({
  session_id: dispatch.session_id,
  instructions: digest([
    dispatch.instructions,
    dispatch.workspace_context,
    dispatch.skills,
    dispatch.disabled_runtime_skills,
  ]),
  settings: (['model', 'thinking_level', 'service_tier'] as const).filter((name) => dispatch[name]),
});

export const rememberGiven = (directory: RunDirectory, dispatch: Dispatch): void =>
  writeFileSync(fileIn(directory), JSON.stringify(givenBy(dispatch)), { mode: 0o600 });

function givenBefore(directory: RunDirectory): Given | undefined {
  try {
    return readJsonFile<Given>(fileIn(directory));
  } catch {
    return undefined;
  }
}

/** Why this run must leave the conversation's earlier session behind, if it must. */
export function reasonToStartAfresh(
  dispatch: Dispatch,
  tool: InstalledTool,
  directory: RunDirectory,
): string | undefined {
  if (dispatch.has_moved) return MOVED;
  if (!dispatch.session_id) return dispatch.has_history ? LOST : undefined;
  const [before, now] = [givenBefore(directory), givenBy(dispatch)];
  if (tool.descriptor.acceptsAnySession && before?.session_id !== now.session_id) return LOST;
  if (tool.descriptor.instructions !== 'each-start' && before?.instructions !== now.instructions)
    return before ? KEEPS_INSTRUCTIONS : LOST;
  return before?.settings.some((name) => !now.settings.includes(name)) ? KEEPS_SETTING : undefined;
}

export function withRecap(prompt: string, recap: Recap | undefined, files: Whereabouts): string {
  const turns = (recap?.turns ?? []).map(
    ({ prompt: asked, result }, index) =>
      `<asked>\n${asked}\n</asked>\n<answered>\n${result ?? '(That run ended without an answer.)'}\n</answered>` +
      (index === 0 && recap!.omitted > 0 ? `\n(${recap!.omitted} turns are left out here.)` : ''),
  );
  const opening =
    'You have worked on this conversation before, in a session that you no longer have. ' +
    {
      here: 'The directory is as you left it. ',
      moved: 'That was on another machine: what you did not push from there is not in this directory. ',
      removed: '',
    }[files] +
    (turns.length > 0 ? 'This is what was said:' : '');
  const attempts = recap?.earlier_attempts
    ? [
        `You began on the new message, and were cut off. Check what took effect before you repeat it:\n<cut_off>\n${recap.earlier_attempts.trim()}\n</cut_off>`,
      ]
    : [];
  return [opening.trim(), ...turns, ...attempts, 'Now, the new message:', prompt].join('\n\n');
}
