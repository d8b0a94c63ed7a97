import type { Agent, UpdateAgent } from '@retinue/contracts';
import type { ReactNode } from 'react';
import { useAgent } from '../agents/agent';
import { api, can } from '../api';
import { EditForm, useEdits, type Edits } from '../kit';
import { t } from './text';

type Request = Omit<UpdateAgent, 'workspace_id' | 'agent_id'>;

interface SettingsFormProps<Values> {
  edits: Edits<Values>;
  /** The changes themselves by default. */
  request?: Request;
  /** Why the caller cannot change this, where being a manager is not enough. */
  refusal?: string;
  children: ReactNode;
}

/** Saves part of an agent. */
export function SettingsForm<Values extends object>({
  edits,
  request = edits.changes,
  refusal,
  children,
}: SettingsFormProps<Values>) {
  const agent = useAgent();
  const save = () => api.updateAgent({ ...request, agent_id: agent.id, base_revision: agent.revision });
  return (
    <EditForm edits={edits} save={save} refusal={can(agent, 'manage') ? refusal : t.managersOnly}>
      {children}
    </EditForm>
  );
}

/** The named settings of the page's agent, ready for a `SettingsForm`. */
export function useSettings<Name extends keyof Agent & keyof Request>(...names: Name[]) {
  const agent = useAgent();
  const saved = Object.fromEntries(names.map((name) => [name, agent[name]])) as Pick<Agent, Name>;
  return useEdits(saved);
}
