import type { Agent } from '@retinue/contracts';
import { ClipboardPasteIcon, LockIcon, LockOpenIcon, PlusIcon } from 'lucide-react';
import { useRef, useState } from 'react';
import { DisclosureNotice } from '../agent-fields/access';
import { settingNames } from '../agent-fields/names';
import { useAgent } from '../agents/agent';
import { api, can } from '../api';
import {
  act,
  Button,
  Card,
  EditForm,
  Empty,
  Field,
  FormDialog,
  openDialog,
  PairsEditor,
  recordOf,
  Section,
  Textarea,
  useEdits,
  useSubmit,
  words,
  type Pair,
} from '../kit';
import { t } from './text';

function PasteDialog({
  onRead,
  onClose,
}: {
  onRead: (variables: Record<string, string>) => void;
  onClose: () => void;
}) {
  const [content, setContent] = useState('');
  const paste = useSubmit(
    () => api.readEnvFile({ content }),
    ({ custom_env }) => {
      onRead(custom_env);
      onClose();
    },
  );
  return (
    <FormDialog
      wide
      title={t.pasteEnv}
      onClose={onClose}
      action={paste}
      onSubmit={paste.mutate}
      submitLabel={words.add}
    >
      <Field label={t.envFile} name="content" hint={t.envHint}>
        <Textarea mono required rows={8} placeholder="NAME=value" value={content} onChange={setContent} />
      </Field>
    </FormDialog>
  );
}

/** The values live in this component alone, and are gone when it locks or the page is left. */
function Unlocked({ agent, variables, onLock }: { agent: Agent; variables: Pair[]; onLock: () => void }) {
  const edits = useEdits({ pairs: variables });
  const { values, set, bind, isDirty } = edits;
  const seenRevision = useRef(agent.revision);
  /** Saving replaces all the variables, and so would undo what another admin has done since the unlock. */
  async function save(): Promise<void> {
    const { to, also_changed } = await api.diffRevisions({ agent_id: agent.id, revision: seenRevision.current });
    seenRevision.current = to;
    if (also_changed.includes('custom_env')) throw new Error(words.stale);
    await api.setAgentEnv({ agent_id: agent.id, custom_env: recordOf(values.pairs) });
    onLock();
  }
  const merge = (pasted: Record<string, string>) =>
    set({ pairs: Object.entries({ ...recordOf(values.pairs), ...pasted }) });
  return (
    <EditForm edits={edits} save={save}>
      <Field group label={t.variables} name="custom_env">
        <PairsEditor {...bind('pairs')} addLabel={t.addVariable}>
          <Button
            icon={ClipboardPasteIcon}
            onClick={() => openDialog((close) => <PasteDialog onRead={merge} onClose={close} />)}
          >
            {t.pasteEnv}
          </Button>
          {!isDirty && (
            <Button variant="ghost" icon={LockIcon} onClick={onLock}>
              {t.lock}
            </Button>
          )}
        </PairsEditor>
      </Field>
      {agent.permission_mode !== 'private' && <DisclosureNotice />}
    </EditForm>
  );
}

export function VariablesSection() {
  const agent = useAgent();
  const [variables, setVariables] = useState<Pair[]>();
  const count = agent.custom_env_key_count;
  const unlock = () =>
    act(async () => setVariables(Object.entries((await api.getAgentEnv({ agent_id: agent.id })).custom_env)));
  return (
    <Section title={settingNames.custom_env} hint={t.variablesHint}>
      {variables ? (
        <Unlocked agent={agent} variables={variables} onLock={() => setVariables(undefined)} />
      ) : (
        <Card className="flex">
          <Empty
            icon={LockIcon}
            title={count > 0 ? t.locked(count) : t.noVariables}
            hint={can(agent, 'unlock') ? t.unlockHint : t.adminsOnly}
          >
            {can(agent, 'unlock') && (
              <Button icon={count > 0 ? LockOpenIcon : PlusIcon} onClick={unlock}>
                {count > 0 ? t.unlock : t.addVariables}
              </Button>
            )}
          </Empty>
        </Card>
      )}
    </Section>
  );
}
