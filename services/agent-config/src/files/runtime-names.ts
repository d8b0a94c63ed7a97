/** A file names a runtime by its tool and its name, since renaming a machine gives all of its runtimes one name. */
import { mayUse, nameKey, RetinueError, type Member, type Runtime } from '@retinue/contracts';
import { quoted } from '@retinue/formats';

export interface RuntimeName {
  tool?: string;
  runtime?: string;
}

export const runtimeNameOf = (runtime: Runtime | undefined): RuntimeName =>
  runtime ? { tool: runtime.provider, runtime: runtime.custom_name ?? runtime.name } : {};

/** Groups runtimes by the key of each name that a runtime answers to: a person's for it, its daemon's, and its id. */
export function runtimesByName(runtimes: Runtime[]): Map<string, Runtime[]> {
  const index = new Map<string, Runtime[]>();
  for (const runtime of runtimes) {
    const keys = new Set([runtime.custom_name ?? runtime.name, runtime.name, runtime.id].map(nameKey));
    for (const key of keys) index.set(key, [...(index.get(key) ?? []), runtime]);
  }
  return index;
}

interface Choices {
  actor: Member;
  runtimes: Runtime[];
  namedRuntimes: Map<string, Runtime[]>;
}

/**
 * Returns a function that finds each runtime that one file names, and never the same one twice.
 * @param current The ids of the agent's own, in order. A name that fits several never moves it.
 */
export function runtimeFinder({ actor, runtimes, namedRuntimes }: Choices, standIns: Runtime[], current: string[]) {
  const taken = new Set<string>();
  return ({ tool, runtime: name }: RuntimeName, field: string): string => {
    const hasTool = ({ provider, id }: Runtime): boolean =>
      !taken.has(id) && (tool === undefined || provider === tool.toLowerCase());
    const byToolAlone = (): Runtime[] =>
      tool ? runtimes.filter(({ id, profile_id }) => profile_id === null || current.includes(id)) : [];
    const named = (name === undefined ? byToolAlone() : (namedRuntimes.get(nameKey(name)) ?? [])).filter(hasTool);
    const preferences = [
      current.flatMap((id) => named.filter((runtime) => runtime.id === id)).slice(0, 1),
      named.filter(({ id }) => standIns.some((standIn) => standIn.id === id)),
      named.filter(({ owner_id, runtime_mode }) => owner_id === actor.user_id && runtime_mode === 'local'),
      named.filter((runtime) => mayUse(runtime, actor)),
      standIns.filter(hasTool).slice(0, 1),
      // It is refused later, with its reason.
      named.slice(0, 1),
    ];
    const [found, another] = preferences.find(({ length }) => length > 0) ?? [];
    const wanted = [name && quoted(name), tool && `for ${quoted(tool)}`].filter(Boolean).join(' ');
    if (!found && !wanted) throw RetinueError.invalid(field, 'or tool is required');
    if (!found)
      throw RetinueError.invalid(
        field,
        `${wanted} is not in this workspace. Name another, or choose a stand-in for that tool`,
      );
    if (another)
      throw RetinueError.invalid(field, `${wanted} could be any of several. Name one, or choose it as a stand-in`);
    taken.add(found.id);
    return found.id;
  };
}
