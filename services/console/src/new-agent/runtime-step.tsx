import type { Runtime } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { SparklesIcon } from 'lucide-react';
import { useState } from 'react';
import { can, isUsableNow, readAll } from '../api';
import { Ago, Button, ButtonLink, CardList, CardRow, Column, Form, OptionRow, Section, Titled, words } from '../kit';
import { ConnectButton, NoMachines } from '../runtimes/connect';
import { MachineCard, RuntimeStatus, toolName, useMachineGroups } from '../runtimes/machines';
import { t } from './text';

function Drafts() {
  const drafts = useQuery(readAll('listDrafts', {})).data;
  if (!drafts?.length) return null;
  return (
    <Section title={t.drafts}>
      <CardList empty={words.none}>
        {drafts.map(({ id, title, draft, updated_at }) => (
          <CardRow key={id} icon={<SparklesIcon />} title={draft.name || t.untitled} detail={title}>
            <Ago time={updated_at} className="text-xs" />
            <ButtonLink to="/agents/new" search={{ draft: id }}>
              {t.resume}
            </ButtonLink>
          </CardRow>
        ))}
      </CardList>
    </Section>
  );
}

export function RuntimeStep({
  current,
  onChoose,
  offersDrafts,
}: {
  current?: string;
  onChoose: (runtime: Runtime) => void;
  offersDrafts: boolean;
}) {
  const groups = useMachineGroups();
  const choosable = groups.flatMap(({ runtimes }) => runtimes).filter(isUsableNow);
  const [clicked, setClicked] = useState(current);
  const chosen = choosable.find(({ id }) => id === clicked) ?? choosable[0];
  if (groups.length === 0) return <NoMachines />;
  return (
    <Column>
      <Section title={t.runtimeTitle} hint={t.runtimeHint} actions={<ConnectButton />}>
        <Form action={{ error: null, isPending: false }} onSubmit={() => chosen && onChoose(chosen)}>
          {groups.map((group) => (
            <MachineCard key={group.id} group={group}>
              <div className="divide-y">
                {group.runtimes.map((runtime) => (
                  <OptionRow
                    key={runtime.id}
                    type="radio"
                    name="runtime"
                    checked={runtime === chosen}
                    disabled={!isUsableNow(runtime)}
                    onChange={() => setClicked(runtime.id)}
                  >
                    <Titled
                      title={toolName(runtime)}
                      detail={
                        can(runtime, 'use') ? (runtime.metadata.problem ?? runtime.metadata.version) : t.privateRuntime
                      }
                    />
                    <RuntimeStatus runtime={runtime} />
                  </OptionRow>
                ))}
              </div>
            </MachineCard>
          ))}
          <div className="sticky bottom-0 flex justify-end bg-surface py-3">
            <Button type="submit" variant="primary" disabled={!chosen}>
              {t.continue}
            </Button>
          </div>
        </Form>
      </Section>
      {offersDrafts && <Drafts />}
    </Column>
  );
}
