import { Link } from '@tanstack/react-router';
import { AtSignIcon, ChevronRightIcon, CircleDotIcon, UsersIcon, type LucideIcon } from 'lucide-react';
import { useRuntime } from '../agents/agent';
import { read, runtimeName, useData } from '../api';
import { assignNewIssue } from '../issues/open-new-issue';
import { Avatar, ButtonLink, Card, Column, Titled } from '../kit';
import { t } from './text';

const NEXT = 'row w-full py-3 text-left last:border-0';

function Next({ icon: Icon, title, detail }: { icon: LucideIcon; title: string; detail: string }) {
  return (
    <>
      <Icon className="text-muted" />
      <Titled title={title} detail={detail} />
      <ChevronRightIcon className="text-muted" />
    </>
  );
}

export function DoneStep({ agent_id }: { agent_id: string }) {
  const agent = useData(read('getAgent', { agent_id }));
  const runtime = useRuntime(agent.runtime_id);
  return (
    <Column>
      <div className="mx-auto flex w-full max-w-md flex-col items-center gap-6 sm:mt-10">
        <Avatar name={agent.name} url={agent.avatar_url} size="lg" />
        <div className="text-center wrap-anywhere">
          <h2 className="text-lg font-semibold">{t.ready(agent.name)}</h2>
          <p className="text-muted">{runtime && t.runsOn(runtimeName(runtime))}</p>
        </div>
        <Card className="w-full">
          <button type="button" className={NEXT} onClick={() => assignNewIssue(agent)}>
            <Next icon={CircleDotIcon} title={t.assignFirst} detail={t.assignFirstHint} />
          </button>
          <Link to="/issues" search={{ mention: agent_id }} className={NEXT}>
            <Next icon={AtSignIcon} title={t.mention} detail={t.mentionHint} />
          </Link>
          <Link to="/squads" search={{ add: agent_id }} className={NEXT}>
            <Next icon={UsersIcon} title={t.addToSquad} detail={t.addToSquadHint} />
          </Link>
        </Card>
        <ButtonLink to="/agents/$agentId" params={{ agentId: agent_id }} variant="primary">
          {t.openAgent}
        </ButtonLink>
      </div>
    </Column>
  );
}
