import { createLink, Link, type LinkProps } from '@tanstack/react-router';
import { clsx } from 'clsx';
import { ChevronRightIcon, MenuIcon } from 'lucide-react';
import { Fragment, useEffect, useImperativeHandle, useRef, useState, type ComponentProps, type ReactNode } from 'react';
import { createStore } from '../store';
import { IconButton } from './button';
import { choicesOf, Segmented } from './inputs';
import { t } from './text';

/** On a phone, whether the sidebar is drawn over the page. */
export const drawer = createStore(false);

export function DrawerButton() {
  return <IconButton icon={MenuIcon} label={t.openMenu} className="-ml-2 md:hidden" onClick={() => drawer.set(true)} />;
}

interface PageProps {
  title: string;
  parent?: { label: string; to: LinkProps['to'] };
  badge?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, parent, badge, actions, children }: PageProps) {
  return (
    <>
      <title>{`${title} · Retinue`}</title>
      <header className="flex h-12 shrink-0 items-center gap-2 border-b px-4">
        <DrawerButton />
        {parent && (
          <>
            <Link to={parent.to} activeOptions={{ exact: true }} className="shrink-0 text-muted hover:text-ink">
              {parent.label}
            </Link>
            <ChevronRightIcon className="-mx-1 size-3.5 text-muted" />
          </>
        )}
        <h1 className="truncate font-semibold">{title}</h1>
        {badge}
        <div className="ml-auto flex shrink-0 items-center gap-2">{actions}</div>
      </header>
      {children}
    </>
  );
}

export function Toolbar({ children }: { children: ReactNode }) {
  return <div className="flex shrink-0 flex-wrap items-center gap-2 border-b px-4 py-2">{children}</div>;
}

/** The part of a page that scrolls, as one centred column. A field that gets the focus stays clear of a form's bottom bar. */
export function Column({ wide, children }: { wide?: boolean; children: ReactNode }) {
  return (
    <div tabIndex={0} className="relative min-h-0 min-w-0 flex-1 scroll-pb-20 overflow-y-auto -outline-offset-2">
      <div className={clsx('mx-auto flex flex-col gap-8 px-4 py-6 sm:px-8', wide ? 'max-w-5xl' : 'max-w-3xl')}>
        {children}
      </div>
    </div>
  );
}

export function Section({
  title,
  hint,
  actions,
  children,
}: {
  title: string;
  hint?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <section aria-label={title} className="flex min-w-0 flex-col gap-3">
      <div className="flex items-start justify-between gap-x-6 gap-y-2 max-sm:flex-wrap">
        <div className="min-w-0 self-center">
          <h2 className="text-[0.875rem] font-semibold">{title}</h2>
          {hint && <p className="mt-0.5 text-muted">{hint}</p>}
        </div>
        {actions && <div className="flex shrink-0 items-center gap-2">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

export function Card({ className, children }: { className?: string; children: ReactNode }) {
  return <div className={clsx('min-w-0 divide-y overflow-hidden rounded-lg border', className)}>{children}</div>;
}

/** A short list in a card, with a line of text when it has nothing. */
export function CardList({ empty, children }: { empty: string; children: ReactNode[] }) {
  if (children.length === 0)
    return <p className="rounded-lg border border-dashed border-outline px-4 py-5 text-center text-muted">{empty}</p>;
  return <ul className="min-w-0 divide-y rounded-lg border">{children}</ul>;
}

export function Titled({ title, badges, detail }: { title: ReactNode; badges?: ReactNode; detail?: ReactNode }) {
  return (
    <span className="block min-w-0 flex-1">
      <span className="flex flex-wrap items-center gap-x-2">
        <span className="truncate font-medium">{title}</span>
        {badges}
      </span>
      {detail && <span className="line-clamp-2 text-xs wrap-anywhere text-muted">{detail}</span>}
    </span>
  );
}

export function CardRow({
  icon,
  children,
  ...titled
}: ComponentProps<typeof Titled> & { icon?: ReactNode; children?: ReactNode }) {
  return (
    <li className="flex min-h-13 items-center gap-3 px-3 py-2">
      {icon && <span className="flex text-muted">{icon}</span>}
      <Titled {...titled} />
      {children}
    </li>
  );
}

/** Labelled values. One that has no value is left out. */
export function Facts({ facts }: { facts: [label: string, value: ReactNode][] }) {
  return (
    <dl className="grid grid-cols-[6.5rem_minmax(0,1fr)] gap-x-3 gap-y-2">
      {facts.map(([label, value]) =>
        value ? (
          <Fragment key={label}>
            <dt className="text-muted">{label}</dt>
            <dd className="wrap-anywhere">{value}</dd>
          </Fragment>
        ) : null,
      )}
    </dl>
  );
}

export function Tabs({ children }: { children: ReactNode }) {
  return (
    <nav aria-label={t.sections} className="flex shrink-0 gap-5 overflow-x-auto border-b px-4">
      {children}
    </nav>
  );
}

/** On a phone a row of links scrolls sideways, and the current one may lie beyond its edge. */
function KeptInView({ ref, ...props }: ComponentProps<'a'>) {
  const link = useRef<HTMLAnchorElement>(null);
  useImperativeHandle(ref, () => link.current!);
  const isCurrent = props['aria-current'] === 'page';
  useEffect(() => {
    if (isCurrent) link.current?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [isCurrent]);
  return <a ref={link} {...props} />;
}

export const TabLink = createLink((props: ComponentProps<'a'>) => (
  <KeptInView
    {...props}
    className="flex h-10 shrink-0 scroll-mx-8 items-center border-b-2 border-transparent font-medium text-muted -outline-offset-2 hover:text-ink data-[status=active]:border-ink data-[status=active]:text-ink"
  />
));

export const NavLink = createLink((props: ComponentProps<'a'>) => (
  <KeptInView
    {...props}
    className="flex h-8 shrink-0 scroll-mx-8 items-center gap-2 rounded-md px-2 font-medium whitespace-nowrap text-muted -outline-offset-2 hover:bg-hover/60 hover:text-ink data-[status=active]:bg-hover data-[status=active]:text-ink"
  />
));

/** Links down the side, or along the top when there is no room. */
export function WithSideNav({ label, links, children }: { label: string; links: ReactNode; children: ReactNode }) {
  return (
    <div className="flex min-h-0 flex-1 max-lg:flex-col">
      <nav
        aria-label={label}
        className="flex shrink-0 gap-0.5 overflow-auto p-2 max-lg:border-b lg:w-52 lg:flex-col lg:border-r"
      >
        {links}
      </nav>
      <div className="flex min-h-0 min-w-0 flex-1 flex-col">{children}</div>
    </div>
  );
}

interface SplitProps {
  /** What the two parts are called where only one fits. */
  labels: { main: string; aside: string };
  aside: ReactNode;
  even?: boolean;
  children: ReactNode;
}

export function Split({ labels, aside, even, children }: SplitProps) {
  const [shown, setShown] = useState<'main' | 'aside'>('main');
  return (
    <div className="flex min-h-0 flex-1 max-lg:flex-col">
      <div className="border-b px-4 py-2 lg:hidden">
        <Segmented label={t.sections} value={shown} onChange={setShown} choices={choicesOf(labels)} />
      </div>
      <div className={clsx('flex min-h-0 min-w-0 flex-1 flex-col', shown !== 'main' && 'max-lg:hidden')}>
        {children}
      </div>
      <section
        aria-label={labels.aside}
        tabIndex={0}
        className={clsx(
          'relative flex min-h-0 min-w-0 flex-col -outline-offset-2 max-lg:flex-1 lg:border-l',
          even ? 'flex-1' : 'gap-7 overflow-y-auto p-4 lg:w-80',
          shown !== 'aside' && 'max-lg:hidden',
        )}
      >
        {aside}
      </section>
    </div>
  );
}
