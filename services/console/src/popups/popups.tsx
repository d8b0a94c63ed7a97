/** What opens beside a button. The code that places it is large, so no page loads this before it is wanted. */
import { clsx } from 'clsx';
import { CheckIcon } from 'lucide-react';
import { DropdownMenu, Popover } from 'radix-ui';
import { useState, type FocusEvent } from 'react';
import type { MenuProps, PopoverProps } from './props';

/** Radix does this when it has seen the key that opens a menu, but it is loaded only after the first. */
function startAtFirstItem({ target, currentTarget }: FocusEvent<HTMLElement>): void {
  if (target === currentTarget && target.matches(':focus-visible'))
    target.querySelector<HTMLElement>('.option')?.focus();
}

export function OpenedMenu({ items, align = 'end', children }: MenuProps) {
  return (
    <DropdownMenu.Root defaultOpen modal={false}>
      <DropdownMenu.Trigger asChild>{children}</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align={align}
          onFocus={startAtFirstItem}
          sideOffset={4}
          collisionPadding={8}
          className="floating max-h-[80dvh] max-w-72 min-w-48 overflow-y-auto p-1"
        >
          {items.map((item, index) => {
            if (!item) return null;
            if (item === '-') return <DropdownMenu.Separator key={index} className="-mx-1 my-1 border-t" />;
            const { label, icon: Icon, onSelect, danger, checked } = item;
            return (
              <DropdownMenu.Item
                key={index}
                onSelect={onSelect}
                className={clsx('option', danger && 'text-danger')}
                {...(checked !== undefined && { role: 'menuitemradio', 'aria-checked': checked })}
              >
                {Icon && <Icon className={clsx(!danger && 'text-muted')} />}
                <span className="flex-1 truncate">{label}</span>
                {checked && <CheckIcon />}
              </DropdownMenu.Item>
            );
          })}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

export function OpenedPopover({ label, className, draw, children }: PopoverProps) {
  const [isOpen, setOpen] = useState(true);
  return (
    <Popover.Root open={isOpen} onOpenChange={setOpen}>
      <Popover.Trigger asChild>{children}</Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label={label}
          align="start"
          sideOffset={4}
          collisionPadding={8}
          className={clsx('floating', className)}
        >
          {draw(() => setOpen(false))}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
