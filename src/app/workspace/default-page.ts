/** Generates pages from signal names and units alone. The result is deterministic. */
import type { LapSettings } from '../../analysis/definitions';
import { escapeSignalName } from '../../protocol/glob';
import { createLayout, createOverviewPage, createPanel, tilePanels } from './edits';
import { GRID_SIZE, type Layout, type Page, type Panel } from './schema';
import {
  type CategoryGroup,
  findSignalFamilies,
  groupByCategory,
  type KnownSignal,
  POSITION_CATEGORY,
  type SignalGroup,
  STATES_CATEGORY,
} from './signal-categories';
import {
  ACCELERATION_CATEGORY,
  inferQuantity,
  normalizeName,
  SPEED_CATEGORY,
  TEMPERATURE_CATEGORY,
  VOLTAGE_CATEGORY,
} from './signal-quantity';

/** The default layout subscribes to every signal of a vehicle that has at most this many. */
const MAX_SIGNALS_TO_SUBSCRIBE_ALL = 100;
/** Enough for every main category of an electric car. */
const MAX_PAGE_CHARTS = 9;
const MAX_STATE_LANES = 10;
const MAX_TABLE_ROWS = 40;
const MAX_URL_CHARTS = 18;
/** By quantity, the cell that a heatmap outlines. A pack is limited by its hottest cell and by its weakest. */
const WORST_CELLS = new Map<string | undefined, string>([
  [TEMPERATURE_CATEGORY, 'highest'],
  [VOLTAGE_CATEGORY, 'lowest'],
]);

function createGroupPanel(kind: string, { title, names }: SignalGroup, patterns = names.map(escapeSignalName)): Panel {
  const id = `${kind} ${title}`.slice(0, 256);
  // A strip chart's legend identifies it, so it has no title and the traces get that space.
  return createPanel(kind, patterns, { id, title: kind === 'strip' ? '' : title.slice(0, 256) });
}

/** Creates a heatmap for each of up to `maxHeatmaps` signal families, and groups the remaining signals by category. */
function partitionSignals(
  signals: readonly KnownSignal[],
  maxHeatmaps: number,
): { heatmaps: Panel[]; groups: CategoryGroup[] } {
  const usable = signals.filter(({ name }) => name !== '' && escapeSignalName(name).length <= 256);
  const families = findSignalFamilies(
    usable.map(({ name }) => name),
    maxHeatmaps,
  );
  const familyNames = new Set(families.flatMap(({ names }) => names));
  return {
    heatmaps: families.map((family) => {
      const [firstName] = family.names.toSorted();
      const worst = WORST_CELLS.get(inferQuantity(usable.find(({ name }) => name === firstName)!));
      return { ...createGroupPanel('heat', family, [family.glob]), id: family.glob, settings: worst ? { worst } : {} };
    }),
    groups: groupByCategory(usable.filter(({ name }) => !familyNames.has(name))),
  };
}

/**
 * Returns up to `MAX_URL_CHARTS` panels that show all `signals` if they fit, and otherwise those with the highest
 * priority.
 */
export function createCharts(signals: readonly KnownSignal[]): Panel[] {
  const { heatmaps, groups } = partitionSignals(signals, 4);
  const maxCharts = MAX_URL_CHARTS - heatmaps.length;
  const signalsPerChart =
    [4, 6].find((size) => groups.reduce((sum, { names }) => sum + Math.ceil(names.length / size), 0) <= maxCharts) ?? 8;
  const charts: Panel[] = [];
  let spareCharts = maxCharts - groups.length;
  for (const { title, names } of groups.slice(0, maxCharts)) {
    for (
      let startIndex = 0;
      startIndex < names.length && (startIndex === 0 || spareCharts-- > 0);
      startIndex += signalsPerChart
    ) {
      const chartGroup = {
        title: startIndex === 0 ? title : `${title} (${startIndex / signalsPerChart + 1})`,
        names: names.slice(startIndex, startIndex + signalsPerChart),
      };
      charts.push(createGroupPanel('strip', chartGroup));
    }
  }
  return [...charts, ...heatmaps];
}

function createMapPanels(groups: SignalGroup[]): Panel[] {
  const getGroupNames = (title: string) => groups.find((group) => group.title === title)?.names ?? [];
  const [latitude, longitude] = getGroupNames(POSITION_CATEGORY);
  if (latitude === undefined || longitude === undefined) return [];
  const names = [latitude, longitude, ...getGroupNames(SPEED_CATEGORY).slice(0, 1)];
  return [{ ...createGroupPanel('map', { title: 'Track', names }), settings: { latitude, longitude } }];
}

function createFrictionCirclePanels(groups: SignalGroup[]): Panel[] {
  const accelerations = groups.find(({ title }) => title === ACCELERATION_CATEGORY)?.names ?? [];
  const names = [/\blat/, /\blon/].flatMap(
    (axis) => accelerations.find((name) => axis.test(normalizeName(name))) ?? [],
  );
  return names.length === 2 ? [createGroupPanel('xy', { title: 'g-g', names })] : [];
}

/**
 * Returns a page with charts of the main categories and, where the signals allow, a map, a g-g plot, heatmaps, state
 * lanes and a table.
 */
export function createDefaultPage(signals: readonly KnownSignal[], hasLaps = false): Page {
  const { heatmaps, groups } = partitionSignals(signals, 2);
  const mapPanels = createMapPanels(groups);
  const stateGroups = groups.filter(({ title }) => title === STATES_CATEGORY);
  const statePanels = stateGroups.map(({ title, names }) =>
    createGroupPanel('states', { title, names: names.slice(0, MAX_STATE_LANES) }),
  );
  const charts = groups
    .filter(({ title }) => title !== STATES_CATEGORY && title !== POSITION_CATEGORY)
    .slice(0, MAX_PAGE_CHARTS)
    .map(({ title, mainNames }) => createGroupPanel('strip', { title, names: mainNames }));
  const displayedPatterns = new Set([...charts, ...mapPanels, ...statePanels].flatMap((panel) => panel.signals));
  const remainingNames = groups
    .flatMap(({ names }) => names)
    .filter((name) => !displayedPatterns.has(escapeSignalName(name)));
  const tablePanels =
    remainingNames.length > 0 && heatmaps.length === 0
      ? [createGroupPanel('table', { title: 'More signals', names: remainingNames.slice(0, MAX_TABLE_ROWS) })]
      : [];

  const timePanels = [...charts, ...statePanels];
  const lapPanels = hasLaps ? [createGroupPanel('laps', { title: 'Laps', names: [] })] : [];
  const sidePanels = [
    ...mapPanels,
    ...lapPanels,
    ...(heatmaps.length > 0 ? heatmaps : createFrictionCirclePanels(groups)),
    ...tablePanels,
  ];
  const page = createOverviewPage([...timePanels, ...sidePanels]);
  if (timePanels.length === 0 || sidePanels.length === 0) return page;
  const width = GRID_SIZE - 8;
  const panels = [
    ...tilePanels(timePanels, 0, width, timePanels.length > 5 ? 2 : 1),
    ...tilePanels(sidePanels, width, GRID_SIZE - width, 1),
  ];
  return { ...page, isTiled: false, panels };
}

export function createDefaultLayout(signals: readonly KnownSignal[], laps?: LapSettings): Layout {
  // `*` does not match a slash, so names that contain one need their own patterns.
  const slashPatterns = signals.filter(({ name }) => name.includes('/')).map(({ name }) => escapeSignalName(name));
  const allPatterns = ['*', ...slashPatterns.filter(({ length }) => length <= 256)];
  const layout = createLayout(
    [createDefaultPage(signals, laps !== undefined)],
    signals.length <= MAX_SIGNALS_TO_SUBSCRIBE_ALL ? allPatterns : [],
  );
  return laps ? { ...layout, laps } : layout;
}
