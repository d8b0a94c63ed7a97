import { clsx } from 'clsx';
import { Command } from 'cmdk';
import { CheckIcon, ChevronDownIcon } from 'lucide-react';
import {
  useContext,
  useEffect,
  useEffectEvent,
  useState,
  type ComponentProps,
  type KeyboardEvent,
  type ReactElement,
  type ReactNode,
} from 'react';
import { FieldContext, type Chooser } from './inputs';
import { Popover } from './menu';
import { ReadError, type Read } from './states';
import { t } from './text';
import { words } from './words';

export interface Pickable {
  id: string;
  label: string;
  icon?: ReactNode;
  detail?: string;
  checked?: boolean;
  /** It was found by an earlier search, and shows only until the present one is answered. */
  isStale?: boolean;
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

export interface Choices {
  items: Pickable[];
  /** The reads that the items come from. */
  reads?: (Read & { isLoading: boolean; isPlaceholderData: boolean })[];
}

/** A hook, so that it reads only while the list is open. */
export type UseChoices = (search: string) => Choices;

export const fixedChoices =
  (choices: Pickable[]): UseChoices =>
  (search) => ({ items: matching(choices, search, ({ label }) => label) });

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
  /** Enter was pressed before the search had been answered. */
  const [isEntered, setEntered] = useState(false);
  const { items, reads = [] } = useChoices(search);
  const choices = items.slice(0, MOST_SHOWN);
  const isReading = reads.some(({ isLoading, isPlaceholderData }) => isLoading || isPlaceholderData);
  const failed = reads.find(({ error }) => error);
  // It opens on the present value, so that a second Enter changes nothing.
  const present = search ? undefined : choices.find(({ checked }) => checked);
  const current = choices.find(({ id }) => id === active) ?? present ?? choices[0];
  const isUndecided = isReading && (!current || current.isStale === true);

  function choose({ pick }: Pickable): void {
    onPicked();
    pick();
  }
  function holdEnter(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.nativeEvent.isComposing || !isUndecided) return;
    event.preventDefault();
    setEntered(true);
  }
  const finishEnter = useEffectEvent(() => {
    setEntered(false);
    if (current) choose(current);
  });
  useEffect(() => {
    if (isEntered && !isUndecided) finishEnter();
  }, [isEntered, isUndecided]);

  return (
    <>
      <Command
        label={label}
        shouldFilter={false}
        loop
        value={current?.id ?? ''}
        onValueChange={setActive}
        onKeyDown={holdEnter}
      >
        <Command.Input
          autoFocus
          value={search}
          onValueChange={(typed) => {
            setSearch(typed);
            setEntered(false);
          }}
          maxLength={200}
          placeholder={label}
          className="h-10 w-full border-b px-3 outline-none ios:text-base!"
        />
        <Command.List label={label} className={clsx('overflow-y-auto p-1', className)}>
          {choices.map((choice) => (
            <Command.Item key={choice.id} value={choice.id} className="option" onSelect={() => choose(choice)}>
              <PickableRow {...choice} />
            </Command.Item>
          ))}
        </Command.List>
        {(choices.length === 0 || isEntered) && !failed && (
          <p role="status" className="px-3 pt-1 pb-3 text-muted">
            {isReading ? t.loading : words.noMatches}
          </p>
        )}
      </Command>
      {failed && (
        <div className="px-2 pb-2">
          <ReadError query={failed} />
        </div>
      )}
    </>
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
  return (
    <Popover
      label={label}
      className="w-72"
      draw={(close) => <PickList label={label} useChoices={useChoices} onPicked={close} className="max-h-64" />}
    >
      {children}
    </Popover>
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

/** Takes the place of a `Select` whose choice acts at once, since a select changes at each press of an arrow key. */
export function PickerSelect<Value extends string>({
  label,
  value,
  onChange,
  choices,
  ...props
}: Chooser<Value> & { label: string } & Omit<ComponentProps<'button'>, 'onChange'>) {
  const rows = choices.map((choice) => ({
    id: `choice ${choice.value}`,
    label: choice.label,
    checked: choice.value === value,
    pick: () => choice.value !== value && onChange(choice.value),
  }));
  return (
    <Picker label={label} useChoices={fixedChoices(rows)}>
      <PickerButton {...props}>
        <span className="truncate">{rows.find(({ checked }) => checked)?.label ?? value}</span>
      </PickerButton>
    </Picker>
  );
}
