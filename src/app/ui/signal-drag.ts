import { type DragEvent, useState } from 'react';

const SIGNAL_MIME_TYPE = 'application/x-pitwall-signal';

export function startSignalDrag(event: DragEvent, pattern: string): void {
  event.dataTransfer.setData(SIGNAL_MIME_TYPE, pattern);
  event.dataTransfer.effectAllowed = 'copy';
}

/** Returns props that make an element a drop target for signals. The innermost target receives the drop. */
export function useSignalDrop(onDrop: (patterns: string[]) => void) {
  const [isOver, setOver] = useState(false);
  const acceptSignalDrag = (event: DragEvent) => {
    if (!event.dataTransfer.types.includes(SIGNAL_MIME_TYPE)) return false;
    event.preventDefault();
    event.stopPropagation();
    return true;
  };
  return {
    'data-dropping': isOver,
    onDragOver: (event: DragEvent) => setOver(acceptSignalDrag(event)),
    onDragLeave: () => setOver(false),
    onDrop(event: DragEvent) {
      setOver(false);
      if (acceptSignalDrag(event)) onDrop([event.dataTransfer.getData(SIGNAL_MIME_TYPE)]);
    },
  };
}
