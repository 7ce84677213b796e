import { useMemo } from 'react';
import { useStore } from 'zustand';
import { useShallow } from 'zustand/react/shallow';
import { applyRecordedDefinitions, type Definitions } from '../session/recorded-definitions';
import type { Session } from '../session/session';
import { useWorkspace } from '../workspace/workspace';

/** The layout's definitions, with those of `session` if it is a recording. */
export function useDefinitions(session: Session): Definitions {
  const recorded = useStore(session.analysis, (state) => state.recordedDefinitions);
  const definitions = useStore(
    useWorkspace(),
    useShallow(({ layout: { channels, alarms, laps } }) => ({ channels, alarms, laps })),
  );
  return useMemo(() => applyRecordedDefinitions(definitions, recorded), [definitions, recorded]);
}
