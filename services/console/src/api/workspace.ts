import type { Agent, Runtime } from '@retinue/contracts';
import { queryOptions } from '@tanstack/react-query';
import { read, readAll, useData } from './queries';
import { api } from './session';

export const meQuery = read('getMe', {});
export const workspacesQuery = read('listWorkspaces', {});
export const workspaceQuery = read('getWorkspace', {});
export const membersQuery = readAll('listMembers', {});
export const runtimesQuery = readAll('listRuntimes', {});
export const machinesQuery = readAll('listMachines', {});
export const skillsQuery = readAll('listSkills', {});

export const useMe = () => useData(meQuery);
export const useWorkspace = () => useData(workspaceQuery);

/** Whether a reply says that the caller may do this. */
export const can = <Action extends string>(resource: { can?: Action[] } | null | undefined, action: NoInfer<Action>): boolean =>
  resource?.can?.includes(action) === true;

export const isUsableNow = (runtime: Runtime): boolean => runtime.status === 'online' && can(runtime, 'use');

export const useIsAdmin = (): boolean => can(useWorkspace(), 'administer');

const MAX_IDS = 100;
let gathering: { ids: Set<string>; agents: Promise<Agent[]> } | undefined;

/** The rows of a list each ask for their agent, and one request answers them all. */
async function findAgent(id: string): Promise<Agent | null> {
  if (!gathering || gathering.ids.size === MAX_IDS) {
    const ids = new Set<string>();
    const agents = new Promise((resolve) => setTimeout(resolve)).then(async () => {
      if (gathering?.ids === ids) gathering = undefined;
      return (await api.listAgents({ ids: [...ids].join() })).items;
    });
    gathering = { ids, agents };
  }
  gathering.ids.add(id);
  return (await gathering.agents).find((agent) => agent.id === id) ?? null;
}

/** Null for an agent that is not the caller's to see. */
export const agentByIdQuery = (id: string) => queryOptions({ queryKey: ['listAgents', { id }, 'one'], queryFn: () => findAgent(id), gcTime: 30_000 });

export const runtimeName = ({ custom_name, name }: Runtime): string => custom_name ?? name;
