import { useQuery } from '@tanstack/react-query';
import { useNavigate } from '@tanstack/react-router';
import { clsx } from 'clsx';
import { ChevronsUpDownIcon, CodeIcon, LogOutIcon, PlusIcon, SearchIcon, UserIcon } from 'lucide-react';
import { Fragment } from 'react';
import { endSession, useMe, useWorkspace, workspacePath, workspacesQuery } from '../api';
import {
  act,
  choicesOf,
  drawer,
  Kbd,
  language,
  LANGUAGES,
  Menu,
  Named,
  NavLink,
  setLanguage,
  setTheme,
  themeNames,
  THEMES,
  useTheme,
  words,
} from '../kit';
import { DESTINATIONS } from '../navigation/pages';
import { openPalette } from './palette';
import { t } from './text';

const MENU_BUTTON = 'flex h-9 w-full shrink-0 items-center gap-2 rounded-md px-2 text-left hover:bg-hover';

function WorkspaceSwitcher() {
  const { id, name } = useWorkspace();
  const workspaces = useQuery(workspacesQuery).data?.items ?? [];
  return (
    <Menu
      align="start"
      items={[
        ...workspaces.map((other) => ({
          label: other.name,
          checked: other.id === id,
          onSelect: () => location.assign(workspacePath(other.slug)),
        })),
        '-',
        { label: t.newWorkspace, icon: PlusIcon, onSelect: () => location.assign('/new') },
      ]}
    >
      <button type="button" title={t.switchWorkspace} className={MENU_BUTTON}>
        <span
          aria-hidden
          className="grid size-5 shrink-0 place-items-center rounded bg-action text-xs font-semibold text-on-action uppercase"
        >
          {Array.from(name)[0]}
        </span>
        <span className="flex-1 truncate font-semibold">{name}</span>
        <ChevronsUpDownIcon className="size-3.5 text-muted" />
      </button>
    </Menu>
  );
}

function AccountMenu() {
  const { name } = useMe();
  const navigate = useNavigate();
  const theme = useTheme();
  return (
    <Menu
      align="start"
      items={[
        { label: t.account, icon: UserIcon, onSelect: () => void navigate({ to: '/settings/account' }) },
        { label: t.apiReference, icon: CodeIcon, onSelect: () => open('/docs') },
        '-',
        ...THEMES.map((other) => ({
          label: themeNames[other],
          checked: other === theme,
          onSelect: () => setTheme(other),
        })),
        '-',
        ...choicesOf(LANGUAGES).map(({ value, label }) => ({
          label,
          checked: value === language,
          onSelect: () => setLanguage(value),
        })),
        '-',
        { label: t.signOut, icon: LogOutIcon, onSelect: () => act(endSession) },
      ]}
    >
      <button type="button" title={t.account} className={clsx(MENU_BUTTON, 'mt-auto')}>
        <Named name={name} />
      </button>
    </Menu>
  );
}

export function Sidebar() {
  return (
    <nav aria-label={t.main} className="flex h-full flex-col gap-0.5 overflow-y-auto p-2">
      <WorkspaceSwitcher />
      <button
        type="button"
        onClick={openPalette}
        className="mt-1 mb-3 flex h-8 shrink-0 items-center gap-2 rounded-md border bg-surface px-2 text-muted hover:border-outline"
      >
        <SearchIcon />
        <span className="flex-1 text-left">{words.search}</span>
        <Kbd>{/Mac|iP/.test(navigator.platform) ? '⌘ K' : 'Ctrl K'}</Kbd>
      </button>
      {DESTINATIONS.map(({ to, label, icon: Icon }) => (
        <Fragment key={to}>
          {to === '/agents' && <div className="mx-2 my-2 border-t" />}
          <NavLink
            to={to}
            activeOptions={{ exact: to === '/', includeSearch: false }}
            onClick={() => drawer.set(false)}
          >
            <Icon />
            {label}
          </NavLink>
        </Fragment>
      ))}
      <AccountMenu />
    </nav>
  );
}
