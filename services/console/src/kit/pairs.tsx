import { clsx } from 'clsx';
import { EyeIcon, EyeOffIcon, PlusIcon, XIcon } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Button, IconButton } from './button';
import { Input, Textarea } from './inputs';
import type { Pair } from './pair-list';
import { t } from './text';
import { words } from './words';

interface PairsProps {
  value: Pair[];
  onChange: (pairs: Pair[]) => void;
  addLabel: string;
  children?: ReactNode;
}

/** Names with secret values, such as variables or headers. A value may have several lines. */
export function PairsEditor({ value: pairs, onChange, addLabel, children }: PairsProps) {
  const [isShown, setShown] = useState(false);
  const firstUse = new Map(pairs.map(([name], index) => [name.trim(), index] as const).toReversed());
  return (
    <div className="flex flex-col gap-2">
      {pairs.map(([name, value], index) => {
        const isRepeated = name.trim() !== '' && firstUse.get(name.trim()) !== index;
        return (
          <div key={index} className="grid grid-cols-[2fr_3fr_auto] items-start gap-2">
            <Input
              mono
              ref={(input) => input?.setCustomValidity(isRepeated ? t.twice : '')}
              aria-invalid={isRepeated}
              aria-label={`${words.name} ${index + 1}`}
              placeholder={words.name}
              value={name}
              onChange={(typed) => onChange(pairs.with(index, [typed, value]))}
            />
            <Textarea
              mono
              rows={1}
              autoComplete="off"
              aria-label={`${words.value} ${index + 1}`}
              placeholder={words.value}
              className={clsx('max-h-32 resize-none py-[5px]', !isShown && value && '[-webkit-text-security:disc]')}
              value={value}
              onChange={(typed) => onChange(pairs.with(index, [name, typed]))}
            />
            <IconButton
              icon={XIcon}
              label={words.removeNamed(name || String(index + 1))}
              onClick={() => onChange(pairs.toSpliced(index, 1))}
            />
          </div>
        );
      })}
      <div className="flex flex-wrap gap-2">
        <Button icon={PlusIcon} onClick={() => onChange([...pairs, ['', '']])}>
          {addLabel}
        </Button>
        {children}
        {pairs.length > 0 && (
          <Button variant="ghost" icon={isShown ? EyeOffIcon : EyeIcon} onClick={() => setShown(!isShown)}>
            {isShown ? t.hide : t.show}
          </Button>
        )}
      </div>
    </div>
  );
}

interface ItemsProps {
  value: string[];
  onChange: (items: string[]) => void;
  itemLabel: (number: number) => string;
  addLabel: string;
  isInvalid?: (item: string) => boolean;
}

/** A list of strings that are kept as typed, such as arguments. */
export function ItemsEditor({ value: items, onChange, itemLabel, addLabel, isInvalid }: ItemsProps) {
  return (
    <div className="flex flex-col items-start gap-2">
      {items.map((item, index) => (
        <div key={index} className="flex w-full gap-2">
          <Input
            mono
            aria-label={itemLabel(index + 1)}
            aria-invalid={isInvalid?.(item)}
            value={item}
            onChange={(typed) => onChange(items.with(index, typed))}
          />
          <IconButton
            icon={XIcon}
            label={words.removeNamed(itemLabel(index + 1))}
            onClick={() => onChange(items.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button icon={PlusIcon} onClick={() => onChange([...items, ''])}>
        {addLabel}
      </Button>
    </div>
  );
}
