import { Link, useNavigate, useSearch } from '@tanstack/react-router';
import { BookOpenIcon, DownloadIcon, PlusIcon, SearchXIcon } from 'lucide-react';
import { skillsQuery, useData } from '../api';
import { Ago, Button, Empty, matching, openDialog, Page, SearchBox, Toolbar, VirtualList, words } from '../kit';
import { PersonName } from '../people/names';
import { ImportSkillDialog, NewSkillDialog } from './skill-dialogs';
import { t } from './text';

export function SkillsPage() {
  const { q = '' } = useSearch({ from: '/skills' });
  const navigate = useNavigate({ from: '/skills' });
  const all = useData(skillsQuery);
  const skills = matching(all, q, ({ name, description }) => `${name} ${description}`);
  const actions = (
    <>
      <Button icon={DownloadIcon} onClick={() => openDialog((close) => <ImportSkillDialog onClose={close} />)}>
        {t.import}
      </Button>
      <Button
        variant="primary"
        icon={PlusIcon}
        onClick={() => openDialog((close) => <NewSkillDialog onClose={close} />)}
      >
        {t.newSkill}
      </Button>
    </>
  );
  if (all.length === 0)
    return (
      <Page title={words.skills}>
        <Empty icon={BookOpenIcon} title={t.noSkills} hint={t.noSkillsHint}>
          {actions}
        </Empty>
      </Page>
    );
  return (
    <Page title={words.skills} actions={actions}>
      <Toolbar>
        <SearchBox
          label={t.searchSkills}
          value={q}
          onChange={(typed) => void navigate({ search: { q: typed }, replace: true })}
        />
      </Toolbar>
      {skills.length === 0 ? (
        <Empty icon={SearchXIcon} title={words.noMatches} />
      ) : (
        <VirtualList label={words.skills} items={skills} keyOf={({ id }) => id}>
          {({ id, name, description, created_by, updated_at }) => (
            <Link to="/skills/$skillId" params={{ skillId: id }} className="row">
              <BookOpenIcon className="text-muted" />
              <span className="flex-1 truncate text-muted">
                <span className="mr-3 font-medium text-ink">{name}</span>
                {description}
              </span>
              <span className="w-36 text-muted max-sm:hidden">
                <PersonName id={created_by} />
              </span>
              <Ago time={updated_at} className="text-right text-xs sm:w-24" />
            </Link>
          )}
        </VirtualList>
      )}
    </Page>
  );
}
