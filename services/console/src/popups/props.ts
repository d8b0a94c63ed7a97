import type { LucideIcon } from 'lucide-react';
import type { ReactElement, ReactNode } from 'react';

export interface MenuItem {
  label: string;
  icon?: LucideIcon;
  onSelect: () => void;
  danger?: boolean;
  checked?: boolean;
}

export interface MenuProps {
  /** A falsy entry is left out, and `'-'` draws a line. */
  items: (MenuItem | '-' | false | undefined)[];
  align?: 'start' | 'end';
  children: ReactElement;
}

export interface PopoverProps {
  label: string;
  className: string;
  draw: (close: () => void) => ReactNode;
  children: ReactElement;
}
