import { useStore } from 'zustand';
import { createStore, type ExtractState, type StoreApi } from 'zustand/vanilla';
import { getChannelUnit } from '../../../analysis/channel-unit';
import { LAP_CHANNELS } from '../../../analysis/laps/channel-names';
import { escapeSignalName } from '../../../protocol/glob';
import { isEqual } from '../../../util/equality';
import { applyRecordedDefinitions } from '../../session/recorded-definitions';
import type { Session } from '../../session/session';
import { type SessionManager, useActiveSession } from '../../session/session-manager';
import { getSelectedVehicle } from '../../session/vehicle-selection';
import { createServiceContext } from '../../ui/service-context';
import { createStyleResolver, type SignalStyle, type StyleResolver } from '../../workspace/signal-style';
import type { Workspace } from '../../workspace/workspace';
import { type ColourScheme, createColourScheme } from './colour-scheme';
import { createNameExpander, type Overlay } from './traces';

/** Decides the label, unit and colour of each signal. */
export interface SignalStyles {
  /** Replaced when the layout's style rules or math channels change, or the active session's signal descriptions do. */
  resolver: StoreApi<StyleResolver>;
  /** The result keeps its identity until a colour changes. */
  getColourScheme(): ColourScheme;
  /** Creates a resolver for `session` with the layout's current rules. */
  createResolver(session: Session): StyleResolver;
  /** The compared runs as panels draw them, and the name of the main one. */
  comparison: StoreApi<{ overlays: readonly Overlay[]; mainLabel: string }>;
  /** The laps of the page's lap overlay, each starting where its main lap does. Undefined if there is no such panel. */
  overlaidLaps: StoreApi<{ overlays: readonly Overlay[] | undefined }>;
}

const LAP_CHANNEL_RULES = Object.values(LAP_CHANNELS).map(({ name, ...style }) => ({ pattern: name, ...style }));

export function createSignalStyles(sessions: SessionManager, workspace: Workspace): SignalStyles {
  const createResolver = (session: Session) => {
    const { styles, channels } = applyRecordedDefinitions(
      workspace.getState().layout,
      session.analysis.getState().recordedDefinitions,
    );
    const channelUnitRules = channels.map((channel) => ({
      pattern: escapeSignalName(channel.name),
      unit: getChannelUnit(channel),
    }));
    return createStyleResolver(
      [...LAP_CHANNEL_RULES, ...channelUnitRules, ...styles],
      // The live cars' alarms stay on screen while another session is active.
      new Map([sessions.live, session].flatMap(({ telemetry }) => [...telemetry.getState().descriptions])),
    );
  };
  const resolver = createStore(() => createResolver(sessions.active.getState()));
  const replaceResolver = () => resolver.setState(() => createResolver(sessions.active.getState()), true);
  workspace.subscribe(({ layout }, { layout: previous }) => {
    if (layout.styles !== previous.styles || layout.channels !== previous.channels) replaceResolver();
  });
  sessions.live.telemetry.subscribe(({ descriptions }, previous) => {
    if (descriptions !== previous.descriptions) replaceResolver();
  });
  sessions.active.subscribe(replaceResolver);

  let cached: { inputs: unknown[]; scheme: ColourScheme } | undefined;
  const getColourScheme = () => {
    const { telemetry, vehicleSelection } = sessions.active.getState();
    const { vehicles } = telemetry.getState();
    const vehicleIds = vehicleSelection.getState().vehicles;
    const { pages } = workspace.getState().layout;
    const resolveStyle = resolver.getState();
    const inputs = [vehicles, vehicleIds, pages, resolveStyle];
    if (cached?.inputs.every((input, index) => input === inputs[index])) return cached.scheme;
    const expandNames = createNameExpander(vehicleIds.flatMap((id) => vehicles.get(id) ?? []));
    const panelNames = pages.flatMap(({ panels }) => panels.map(({ signals }) => expandNames(signals)));
    // Only style rules set colours, and they apply to all vehicles.
    const scheme = createColourScheme(panelNames, vehicleIds, (name) => resolveStyle('', name).colour);
    const toComparable = ({ signalColours, vehicleIds }: ColourScheme) => [[...signalColours], vehicleIds];
    cached = {
      inputs,
      scheme: cached && isEqual(toComparable(cached.scheme), toComparable(scheme)) ? cached.scheme : scheme,
    };
    return cached.scheme;
  };
  return {
    resolver,
    getColourScheme,
    createResolver,
    comparison: createStore<ExtractState<SignalStyles['comparison']>>(() => ({ overlays: [], mainLabel: '' })),
    overlaidLaps: createStore<ExtractState<SignalStyles['overlaidLaps']>>(() => ({ overlays: undefined })),
  };
}

export const [provideSignalStyles, useSignalStyles] = createServiceContext<SignalStyles>('SignalStyles');

export function useStyleResolver(): StyleResolver {
  return useStore(useSignalStyles().resolver);
}

/** Returns a function that gives the style of a signal of the selected vehicle. */
export function useSelectedVehicleStyles(): (name: string) => SignalStyle {
  const resolveStyle = useStyleResolver();
  const vehicle = useStore(useActiveSession().vehicleSelection, getSelectedVehicle) ?? '';
  return (name) => resolveStyle(vehicle, name);
}
