import { Ellipsis } from 'lucide-react';
import { type MouseEvent, type ReactNode, useId, useRef } from 'react';
import { IconButton } from './icon-button';
import './overflow-menu.css';

interface OverflowMenuProps {
  label: string;
  isCollapsed: boolean;
  children: ReactNode;
}

/**
 * Shows `children` in a row or, if `isCollapsed`, in a popover behind one button, where each icon has its label. The
 * children stay mounted either way, so their commands stay registered.
 */
export function OverflowMenu({ label, isCollapsed, children }: OverflowMenuProps) {
  const id = useId();
  const popoverRef = useRef<HTMLDivElement>(null);
  const positionPopover = ({ currentTarget }: MouseEvent) => {
    const { top, bottom } = currentTarget.getBoundingClientRect();
    const opensUpwards = top > innerHeight / 2;
    Object.assign(popoverRef.current!.style, {
      top: opensUpwards ? 'auto' : `${bottom}px`,
      bottom: opensUpwards ? `${innerHeight - top}px` : 'auto',
      maxHeight: `${opensUpwards ? top : innerHeight - bottom}px`,
    });
  };
  const closeAfterAction = ({ target }: MouseEvent) => {
    if (isCollapsed && (target as Element).closest('button')) popoverRef.current!.hidePopover();
  };
  return (
    <>
      {isCollapsed && <IconButton icon={Ellipsis} label={label} popoverTarget={id} onClick={positionPopover} />}
      <div
        id={id}
        ref={popoverRef}
        className="overflow-menu"
        popover={isCollapsed ? 'auto' : undefined}
        onClickCapture={closeAfterAction}
      >
        {children}
      </div>
    </>
  );
}
