import { clsx } from 'clsx';
import { ChevronDownIcon, SearchIcon } from 'lucide-react';
import { Switch as SwitchPrimitive } from 'radix-ui';
import { createContext, useContext, useEffect, useId, useRef, useState, type ComponentProps } from 'react';

/** What a field tells the control inside it. */
export const FieldContext = createContext<{ id?: string; 'aria-describedby'?: string; 'aria-invalid'?: boolean }>({});

type Typed<Tag extends 'input' | 'textarea'> = Omit<ComponentProps<Tag>, 'onChange' | 'value'> & {
  value: string;
  onChange: (value: string) => void;
  mono?: boolean;
};

const CODE = { spellCheck: false, autoCapitalize: 'off', autoCorrect: 'off' };

export function Input({ onChange, mono, className, ...props }: Typed<'input'>) {
  return (
    <input
      autoComplete="off"
      {...useContext(FieldContext)}
      {...(mono && CODE)}
      {...props}
      onChange={({ target }) => onChange(target.value)}
      className={clsx('control h-8', mono && 'font-mono text-xs', className)}
    />
  );
}

export function Textarea({ onChange, mono, className, rows = 3, ...props }: Typed<'textarea'>) {
  return (
    <textarea
      {...useContext(FieldContext)}
      {...(mono && CODE)}
      {...props}
      rows={rows}
      style={{ minHeight: `calc(${rows}lh + 0.875rem)` }}
      onChange={({ target }) => onChange(target.value)}
      className={clsx(
        'control block field-sizing-content max-h-[70vh] py-1.5',
        mono && 'font-mono text-xs/5',
        className,
      )}
    />
  );
}

export interface Choice<Value extends string = string> {
  value: Value;
  label: string;
}

/** The entries of a catalogue, as choices. */
export const choicesOf = <Value extends string>(labels: Record<Value, string>): Choice<Value>[] =>
  Object.entries<string>(labels).map(([value, label]) => ({ value: value as Value, label }));

export interface Chooser<Value extends string> {
  value: Value;
  onChange: (value: Value) => void;
  choices: Choice<Value>[];
}

export function Select<Value extends string>({
  onChange,
  choices,
  className,
  ...props
}: Chooser<Value> & Omit<ComponentProps<'select'>, 'onChange'>) {
  return (
    <span className={clsx('relative block', className)}>
      <select
        {...useContext(FieldContext)}
        {...props}
        onChange={({ target }) => onChange(target.value as Value)}
        className="control h-8 appearance-none truncate pr-8"
      >
        {choices.map(({ value, label }) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      <ChevronDownIcon className="pointer-events-none absolute top-2 right-2 text-muted" />
    </span>
  );
}

export function Segmented<Value extends string>({
  label,
  value,
  onChange,
  choices,
}: Chooser<Value> & { label: string }) {
  const name = useId();
  return (
    <div role="radiogroup" aria-label={label} className="inline-flex h-8 w-fit shrink-0 rounded-md bg-hover p-0.5">
      {choices.map((choice) => (
        <label
          key={choice.value}
          className="relative flex items-center rounded px-2.5 font-medium whitespace-nowrap text-muted outline-accent has-checked:bg-chosen has-checked:text-ink has-checked:shadow-xs has-focus-visible:outline-2"
        >
          <input
            type="radio"
            name={name}
            checked={choice.value === value}
            onChange={() => onChange(choice.value)}
            className="absolute inset-0 size-full cursor-pointer opacity-0"
          />
          {choice.label}
        </label>
      ))}
    </div>
  );
}

/** A radio button or a checkbox, as a row that is all clickable. */
export function OptionRow({ children, ...props }: ComponentProps<'input'>) {
  return (
    <label className="flex min-h-11 items-center gap-3 px-3 py-2 not-has-disabled:cursor-pointer not-has-disabled:hover:bg-subtle has-checked:bg-action/5">
      <input {...props} className="size-3.5 shrink-0" />
      {children}
    </label>
  );
}

export function Switch({
  label,
  checked,
  onChange,
  disabled,
}: {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
  disabled?: boolean;
}) {
  return (
    <SwitchPrimitive.Root
      aria-label={label}
      title={label}
      checked={checked}
      onCheckedChange={onChange}
      disabled={disabled}
      className="h-4.5 w-8 shrink-0 rounded-full bg-muted/45 p-0.5 disabled:opacity-50 data-[state=checked]:bg-action"
    >
      <SwitchPrimitive.Thumb className="block size-3.5 rounded-full bg-on-action transition-transform data-[state=checked]:translate-x-3.5" />
    </SwitchPrimitive.Root>
  );
}

/** Keeps its own text, since the address that `value` comes from follows a moment later. "/" puts the cursor in it. */
export function SearchBox({
  label,
  value = '',
  onChange,
}: {
  label: string;
  value?: string;
  onChange: (value: string | undefined) => void;
}) {
  const [text, setText] = useState(value);
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (document.activeElement !== input.current) setText(value);
  }, [value]);
  return (
    <span className="relative block w-56 min-w-36 max-sm:flex-1">
      <SearchIcon className="pointer-events-none absolute top-2 left-2 text-muted" />
      <Input
        ref={input}
        type="search"
        maxLength={200}
        aria-label={label}
        placeholder={label}
        className="pl-8"
        value={text}
        onChange={(typed) => {
          setText(typed);
          onChange(typed || undefined);
        }}
      />
    </span>
  );
}

export const toggled = <Item,>(items: Item[], item: Item): Item[] =>
  items.includes(item) ? items.filter((other) => other !== item) : [...items, item];
