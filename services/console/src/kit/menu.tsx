import { clsx } from 'clsx';
import { CheckIcon, EllipsisIcon, type LucideIcon } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import type { ReactElement } from 'react';
import { IconButton } from './button';
import { words } from './words';

export interface MenuItem {
  label: string;
  icon?: LucideIcon;
  onSelect: () => void;
  danger?: boolean;
  checked?: boolean;
}

/** A falsy entry is left out, and `'-'` draws a line. */
type MenuItems = (MenuItem | '-' | false | undefined)[];

export function Menu({
  items,
  align = 'end',
  children,
}: {
  items: MenuItems;
  align?: 'start' | 'end';
  children: ReactElement;
}) {
  if (!items.some(Boolean)) return null;
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>{children}</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align={align}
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

export function ActionsMenu({ name, items }: { name: string; items: MenuItems }) {
  return (
    <Menu items={items}>
      <IconButton icon={EllipsisIcon} label={words.actionsFor(name)} />
    </Menu>
  );
}
