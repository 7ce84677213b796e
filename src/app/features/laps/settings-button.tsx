import type { ReactNode } from 'react';
import { useDialogs } from '../../ui/dialog-store';
import { LapsDialog } from './lazy-dialogs';
import '../../ui/results.css';

export function LapSettingsButton() {
  const dialogs = useDialogs();
  return (
    <button type="button" className="button" onClick={() => dialogs.open(<LapsDialog />)}>
      Lap settings
    </button>
  );
}

export const NO_LAPS_MESSAGE = 'Laps are not timed yet. Choose a lap counter, or draw a start line on a track map.';

/** An empty state with a button that opens the lap settings. */
export function LapSettingsPrompt({ children }: { children: ReactNode }) {
  return (
    <p className="empty">
      {children}
      <LapSettingsButton />
    </p>
  );
}
