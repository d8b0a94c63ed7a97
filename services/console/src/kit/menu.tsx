import { EllipsisIcon } from 'lucide-react';
import { Slot } from 'radix-ui';
import { useState, type ReactElement, type ReactNode } from 'react';
import type * as Popups from '../popups/popups';
import type { MenuProps, PopoverProps } from '../popups/props';
import { IconButton } from './button';
import { messageOf } from './problems';
import { toast } from './toasts';
import { words } from './words';

export type { MenuItem } from '../popups/props';

export const loadPopups = () => import('../popups/popups');

interface OpenerProps {
  opens: 'menu' | 'dialog';
  opened: (popups: typeof Popups) => ReactNode;
  children: ReactElement;
}

/** A plain button until its first use. Its popup's code is fetched as soon as a person comes near. */
function Opener({ opens, opened, children }: OpenerProps) {
  const [popups, setPopups] = useState<typeof Popups>();
  if (popups) return opened(popups);
  const prepare = () => void loadPopups().catch(() => undefined);
  const open = () => void loadPopups().then(setPopups, (error: Error) => toast(messageOf(error), 'danger'));
  return (
    <Slot.Root
      aria-haspopup={opens}
      aria-expanded={false}
      onPointerEnter={prepare}
      onFocus={prepare}
      onClick={open}
      onKeyDown={({ key }) => opens === 'menu' && key === 'ArrowDown' && open()}
    >
      {children}
    </Slot.Root>
  );
}

export function Menu(props: MenuProps) {
  if (!props.items.some(Boolean)) return null;
  return (
    <Opener opens="menu" opened={(popups) => <popups.OpenedMenu {...props} />}>
      {props.children}
    </Opener>
  );
}

/** A small panel that opens from its child. */
export function Popover(props: PopoverProps) {
  return (
    <Opener opens="dialog" opened={(popups) => <popups.OpenedPopover {...props} />}>
      {props.children}
    </Opener>
  );
}

export function ActionsMenu({ name, items }: { name: string; items: MenuProps['items'] }) {
  return (
    <Menu items={items}>
      <IconButton icon={EllipsisIcon} label={words.actionsFor(name)} />
    </Menu>
  );
}
