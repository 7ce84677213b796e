import type { LucideIcon } from 'lucide-react';
import type { ComponentProps } from 'react';

interface IconButtonProps extends ComponentProps<'button'> {
  icon: LucideIcon;
  label: string;
  /** The keyboard shortcut, shown in the tooltip. */
  shortcut?: string;
  /** Shows the label beside the icon on wide screens. */
  showsLabel?: boolean;
}

export function IconButton({
  icon: Icon,
  label,
  shortcut,
  showsLabel,
  className = '',
  ...buttonProps
}: IconButtonProps) {
  return (
    <button
      type="button"
      className={`button quiet ${className}`}
      aria-label={label}
      title={shortcut ? `${label} (${shortcut})` : label}
      {...buttonProps}
    >
      <Icon aria-hidden />
      {showsLabel && <span className="wide-only">{label}</span>}
    </button>
  );
}
