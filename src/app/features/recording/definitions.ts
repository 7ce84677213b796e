/** Stores the layout's definitions in recordings, and lets the layout's replace those of an opened recording. */
import { isEqual } from '../../../util/equality';
import { hasDefinitions } from '../../analysis-runner/start';
import { getLapOverrideStorage } from '../../analysis-runner/stored-lap-override';
import type { AppServices } from '../../extension-api/feature';
import {
  applyRecordedDefinitions,
  DEFINITIONS_STATE_NAME,
  type Definitions,
  fromStoredDefinitions,
  toStoredDefinitions,
} from '../../session/recorded-definitions';
import type { Session } from '../../session/session';

const NOTIFICATION_ID = 'recorded-definitions';

export function recordDefinitions({ sessions, workspace }: AppServices): void {
  sessions.live.persistedState.register(DEFINITIONS_STATE_NAME, {
    save: () => toStoredDefinitions(workspace.getState().layout),
    // The live session always uses the layout's definitions.
    restore: () => undefined,
    // A tab that only plots signals must not erase the definitions of another.
    parts: {
      split(value) {
        const definitions = fromStoredDefinitions(value);
        return definitions && hasDefinitions(definitions) ? [{ key: '', version: 0, value }] : [];
      },
      join: ([part]) => part!.value,
    },
  });
}

/** Returns the stored form of the definitions with which this browser shows the recording `id`. */
export function getFileDefinitions(id: string, stored: unknown, layout: Definitions): unknown {
  const recorded = fromStoredDefinitions(stored);
  // A newer version may be able to read it.
  if (stored !== undefined && !recorded) return stored;
  const definitions = applyRecordedDefinitions(layout, recorded);
  const lapOverride = getLapOverrideStorage(id).read();
  const laps = lapOverride ? lapOverride.settings : definitions.laps;
  const combined = toStoredDefinitions({ ...definitions, laps });
  if (!hasDefinitions(combined)) return undefined;
  // Together, the two sets may have more channels or rules than the schema allows.
  return recorded && !fromStoredDefinitions(combined) ? toStoredDefinitions({ ...recorded, laps }) : combined;
}

/** Returns `recorded` without the definitions that differ between the layouts `before` and `after`. */
function omitEditedDefinitions(recorded: Definitions, before: Definitions, after: Definitions): Definitions {
  const isUnchanged = (select: (layout: Definitions) => unknown) => isEqual(select(before), select(after));
  return {
    channels: recorded.channels.filter(({ name }) =>
      isUnchanged(({ channels }) => channels.find((channel) => channel.name === name)),
    ),
    alarms: recorded.alarms.filter(({ id, name }) =>
      isUnchanged(({ alarms }) => alarms.filter((rule) => rule.id === id || rule.name === name)),
    ),
    laps: isUnchanged(({ laps }) => laps) ? recorded.laps : undefined,
  };
}

function hasSameDefinitions(first: Definitions, second: Definitions): boolean {
  const toComparable = ({ channels, alarms, laps }: Definitions) => [
    Object.fromEntries(channels.map((channel) => [channel.name, channel])),
    Object.fromEntries(alarms.map((rule) => [rule.id, rule])),
    laps,
  ];
  return isEqual(toComparable(first), toComparable(second));
}

/** Says when `session` uses definitions that the layout does not have, and applies the user's own edits to it. */
export function watchRecordedDefinitions({ workspace, notifications }: AppServices, session: Session): void {
  const { analysis, closeSignal } = session;
  if (closeSignal.aborted) return;
  const unsubscribe = workspace.subscribe((state, previous) => {
    const recorded = analysis.getState().recordedDefinitions;
    // Only this user's edits change the undo stack.
    if (!recorded || state.undoStack === previous.undoStack) return;
    const remaining = omitEditedDefinitions(recorded, previous.layout, state.layout);
    if (!hasSameDefinitions(remaining, recorded)) analysis.setState({ recordedDefinitions: remaining });
  });
  const dismissNotice = () => notifications.dismiss(NOTIFICATION_ID);
  closeSignal.addEventListener('abort', unsubscribe);
  closeSignal.addEventListener('abort', dismissNotice);

  if (analysis.getState().hasUnreadableDefinitions) {
    const text = `This recording's lap settings, math channels and alarm rules are damaged or from a newer Pitwall, so your layout's are used.`;
    notifications.show({ id: NOTIFICATION_ID, text });
  }
  const { layout } = workspace.getState();
  if (hasSameDefinitions(layout, applyRecordedDefinitions(layout, analysis.getState().recordedDefinitions))) return;
  const applyLayoutDefinitions = () => {
    dismissNotice();
    analysis.setState({ recordedDefinitions: undefined });
  };
  notifications.show({
    id: NOTIFICATION_ID,
    text: 'This recording is shown with its own lap settings, math channels and alarm rules. Your layout is unchanged.',
    ...(hasDefinitions(layout) && { action: { label: 'Use only my layout’s', run: applyLayoutDefinitions } }),
  });
}
