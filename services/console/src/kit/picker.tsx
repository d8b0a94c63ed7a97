import { clsx } from 'clsx';
import { Command } from 'cmdk';
import { CheckIcon, ChevronDownIcon } from 'lucide-react';
import { Popover } from 'radix-ui';
import { useContext, useState, type ComponentProps, type ReactElement, type ReactNode } from 'react';
import { FieldContext } from './inputs';
import { t } from './text';
import { words } from './words';

export interface Pickable {
  id: string;
  label: string;
  icon?: ReactNode;
  detail?: string;
  checked?: boolean;
  pick: () => void;
}

/** More than this are reached by typing. */
const MOST_SHOWN = 50;

export const matching = <Item,>(items: Item[], search: string, textOf: (item: Item) => string): Item[] => {
  const wanted = search.trim().toLowerCase();
  return wanted ? items.filter((item) => textOf(item).toLowerCase().includes(wanted)) : items;
};

export function PickableRow({ label, icon, detail, checked }: Omit<Pickable, 'id' | 'pick'>) {
  return (
    <>
      {icon}
      <span className="flex-1 truncate">{label}</span>
      {detail && <span className="max-w-[45%] truncate text-xs text-muted">{detail}</span>}
      {checked && <CheckIcon />}
    </>
  );
}

/** A hook, so that it reads only while the list is open. Undefined means that it is still reading. */
export type UseChoices = (search: string) => Pickable[] | undefined;

export const fixedChoices =
  (choices: Pickable[]): UseChoices =>
  (search) =>
    matching(choices, search, ({ label }) => label);

export function PickList({
  label,
  useChoices,
  onPicked,
  className,
}: {
  label: string;
  useChoices: UseChoices;
  onPicked: () => void;
  className: string;
}) {
  const [search, setSearch] = useState('');
  const [active, setActive] = useState('');
  const choices = useChoices(search)?.slice(0, MOST_SHOWN);
  return (
    <Command
      label={label}
      shouldFilter={false}
      loop
      value={choices?.some(({ id }) => id === active) ? active : (choices?.[0]?.id ?? '')}
      onValueChange={setActive}
    >
      <Command.Input
        autoFocus
        value={search}
        onValueChange={setSearch}
        maxLength={200}
        placeholder={label}
        className="h-10 w-full border-b px-3 outline-none ios:text-base!"
      />
      <Command.List label={label} className={clsx('overflow-y-auto p-1', className)}>
        {choices?.map(({ id, pick, ...row }) => (
          <Command.Item
            key={id}
            value={id}
            className="option"
            onSelect={() => {
              onPicked();
              pick();
            }}
          >
            <PickableRow {...row} />
          </Command.Item>
        ))}
      </Command.List>
      {!choices?.length && (
        <p role="status" className="px-3 pt-1 pb-3 text-muted">
          {choices ? words.noMatches : t.loading}
        </p>
      )}
    </Command>
  );
}

/** A searchable list that opens from its child. */
export function Picker({
  label,
  useChoices,
  children,
}: {
  label: string;
  useChoices: UseChoices;
  children: ReactElement;
}) {
  const [isOpen, setOpen] = useState(false);
  return (
    <Popover.Root open={isOpen} onOpenChange={setOpen}>
      <Popover.Trigger asChild>{children}</Popover.Trigger>
      <Popover.Portal>
        <Popover.Content aria-label={label} align="start" sideOffset={4} collisionPadding={8} className="floating w-72">
          <PickList label={label} useChoices={useChoices} onPicked={() => setOpen(false)} className="max-h-64" />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}

/** Looks like a select, and opens a picker. */
export function PickerButton({ children, className, ...props }: ComponentProps<'button'>) {
  return (
    <button
      type="button"
      role="combobox"
      aria-expanded={false}
      {...useContext(FieldContext)}
      {...props}
      className={clsx('control flex h-8 items-center gap-2 text-left', className)}
    >
      <span className="flex min-w-0 flex-1 items-center gap-1.5 truncate">{children}</span>
      <ChevronDownIcon className="-mr-0.5 text-muted" />
    </button>
  );
}
