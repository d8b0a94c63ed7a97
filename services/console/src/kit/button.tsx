import { createLink } from '@tanstack/react-router';
import { clsx } from 'clsx';
import { LoaderCircleIcon, type LucideIcon } from 'lucide-react';
import type { ComponentProps } from 'react';

const VARIANTS = {
  primary: 'bg-action text-on-action enabled:hover:brightness-110',
  secondary: 'border border-outline bg-surface not-disabled:hover:bg-hover',
  ghost: 'text-muted not-disabled:hover:bg-hover not-disabled:hover:text-ink',
  danger: 'border border-danger/40 text-danger enabled:hover:bg-danger/10',
};

interface Look {
  variant?: keyof typeof VARIANTS;
  icon?: LucideIcon;
  /** On a phone only the icon shows. */
  shrinks?: boolean;
}

const classesOf = (variant: keyof typeof VARIANTS, className?: string) =>
  clsx(
    'inline-flex h-8 shrink-0 items-center justify-center gap-1.5 rounded-md px-2.5 font-medium whitespace-nowrap disabled:opacity-50',
    VARIANTS[variant],
    className,
  );

type ButtonProps = ComponentProps<'button'> & Look & { busy?: boolean };

export function Button({
  variant = 'secondary',
  icon: Icon,
  shrinks,
  busy,
  className,
  children,
  ...props
}: ButtonProps) {
  return (
    <button type="button" {...props} disabled={props.disabled || busy} className={classesOf(variant, className)}>
      {busy ? <LoaderCircleIcon className="animate-spin" /> : Icon && <Icon />}
      {children && <span className={clsx(shrinks && 'max-sm:sr-only')}>{children}</span>}
    </button>
  );
}

export function IconButton({ label, className, ...props }: ButtonProps & { label: string; icon: LucideIcon }) {
  return (
    <Button variant="ghost" aria-label={label} title={label} {...props} className={clsx('w-8 px-0!', className)} />
  );
}

export const ButtonLink = createLink(
  ({ variant = 'secondary', icon: Icon, shrinks, className, children, ...props }: ComponentProps<'a'> & Look) => (
    <a {...props} className={classesOf(variant, className)}>
      {Icon && <Icon />}
      <span className={clsx(shrinks && 'max-sm:sr-only')}>{children}</span>
    </a>
  ),
);
