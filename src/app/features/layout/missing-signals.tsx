/** Warnings for mistyped signal names, which would otherwise look like missing data. */

import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { useStore } from 'zustand';
import { findUnmatchedPatterns } from '../../../protocol/unknown-names';
import { useDefinitions } from '../../analysis-runner/use-definitions';
import { useNotifications } from '../../notifications/notification-store';
import { useKnownSignalNames } from '../../session/known-signals';
import { useActiveSession } from '../../session/session-manager';
import { useUrlParams } from '../../session/url-params';
import { useNameWarning } from '../../ui/use-name-warning';

/** Checking a name may download a list of all signals, so a pattern first has this long to receive its samples. */
const CHECK_DELAY_MS = 1_500;
const NOTIFICATION_ID = 'unknown-signals';
const NO_NAMES: string[] = [];

/** Returns the `patterns` that have no samples, once some have had none for `CHECK_DELAY_MS`. */
function useMissingPatterns(patterns: readonly string[]): readonly string[] {
  const vehicles = useStore(useActiveSession().telemetry, (state) => state.vehicles);
  const missingPatterns = useMemo(
    () =>
      findUnmatchedPatterns(
        patterns,
        [...vehicles.values()].flatMap(({ signals }) => [...signals.keys()]),
      ),
    [patterns, vehicles],
  );
  const hasMissingPatterns = missingPatterns.length > 0;
  const [isDue, setDue] = useState(false);
  useEffect(() => {
    if (!hasMissingPatterns) return setDue(false);
    const timer = setTimeout(() => setDue(true), CHECK_DELAY_MS);
    return () => clearTimeout(timer);
  }, [hasMissingPatterns]);
  return isDue ? missingPatterns : NO_NAMES;
}

/** Until the server has listed its signals, the known names are only those subscribed, so none counts as unknown. */
function useUnknownSignalsWarning(patterns: readonly string[]): string | undefined {
  const { telemetry, vehicleSelection, source } = useActiveSession();
  const vehicleIds = useStore(vehicleSelection, (state) => state.vehicles);
  const isListed = useStore(telemetry, ({ catalogues }) => vehicleIds.some((id) => catalogues.get(id)?.signals.length));
  const { channels } = useDefinitions(useActiveSession());
  const knownNames = useKnownSignalNames();
  const names = useMemo(() => [...knownNames, ...channels.map(({ name }) => name)], [knownNames, channels]);
  return useNameWarning(patterns, isListed || !source.isLive ? names : NO_NAMES);
}

interface NoteProps {
  patterns: readonly string[];
  /** Shown if there is no warning. */
  children?: ReactNode;
}

function UnknownSignalsNote({ patterns, children }: NoteProps) {
  const warning = useUnknownSignalsWarning(patterns);
  return warning ? <span className="panel-note panel-warning">{warning}</span> : children;
}

/** Names the `patterns` of a panel that match no signal of the server or the log. */
export function MissingSignalsNote({ patterns, children }: NoteProps) {
  const missingPatterns = useMissingPatterns(patterns);
  return missingPatterns.length > 0 ? (
    <UnknownSignalsNote patterns={missingPatterns}>{children}</UnknownSignalsNote>
  ) : (
    children
  );
}

function UnknownSignalsNotice({ patterns }: NoteProps) {
  const notifications = useNotifications();
  const warning = useUnknownSignalsWarning(patterns);
  useEffect(() => {
    if (!warning) return;
    notifications.show({ id: NOTIFICATION_ID, text: `Check the address. ${warning}` });
    return () => notifications.dismiss(NOTIFICATION_ID);
  }, [notifications, warning]);
  return null;
}

/** A pattern in the URL's `signals` or `collect` that matches nothing has no panel in which to say so. */
export function UrlPatternCheck() {
  const { signals, collect } = useUrlParams();
  const { isLive } = useActiveSession().source;
  const missingPatterns = useMissingPatterns(useMemo(() => [...signals, ...collect], [signals, collect]));
  return isLive && missingPatterns.length > 0 && <UnknownSignalsNotice patterns={missingPatterns} />;
}
