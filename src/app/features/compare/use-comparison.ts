import { useStore } from 'zustand';
import { OVERLAY_STYLES } from '../../rendering/traces/create-overlay';
import { MAIN_OVERLAY_COLOUR } from '../../rendering/traces/overlays';
import type { Trace } from '../../rendering/traces/traces';
import type { Session } from '../../session/session';
import { type ComparedRun, useActiveSession, useSessions } from '../../session/session-manager';
import { showCompatiblePage } from '../../sources/shared/show-session';
import { useWorkspace } from '../../workspace/workspace';
import { createRunLabels } from './run-labels';

/** One run of the comparison, as its controls show it. */
export interface RunRow {
  session: Session;
  label: string;
  line: Pick<Trace, 'colour' | 'shadeIndex' | 'dashIndex'>;
  /** Undefined for the main run. */
  compared: ComparedRun | undefined;
  update(fields: Partial<Pick<ComparedRun, 'alignment' | 'offsetUs'>>): void;
  makeMain(): void;
  close(): void;
}

/** The main run, and then the compared ones. */
export function useRunRows(): RunRow[] {
  const sessions = useSessions();
  const workspace = useWorkspace();
  const runs = useStore(sessions.compared);
  const shown = [useActiveSession(), ...runs.map(({ session }) => session)];
  const labels = createRunLabels(shown);
  const changeMain = (change: () => void) => {
    const previous = sessions.active.getState();
    change();
    const main = sessions.active.getState();
    if (main !== previous) showCompatiblePage({ sessions, workspace }, main.source.loadSamples ? 'Run' : 'Log');
  };
  return shown.map((session, index) => {
    const compared = runs[index - 1];
    return {
      session,
      compared,
      label: labels[index]!,
      line: {
        shadeIndex: 0,
        ...(compared ? OVERLAY_STYLES[compared.styleIndex]! : { colour: MAIN_OVERLAY_COLOUR, dashIndex: 0 }),
      },
      update: (fields) => sessions.updateRun(session, fields),
      makeMain: () => changeMain(() => sessions.makeMain(session)),
      close: () => changeMain(() => sessions.close(session)),
    };
  });
}
