/** Laptops that use the page's own team client to edit the team's documents without pause. */
import { TeamClient } from '../../src/app/storage/team-client';
import { openTeamSocket } from '../../src/app/storage/team-socket';
import { createLayout, createPage, createPanel } from '../../src/app/workspace/edits';
import { TEAM_PATH, TEAM_PROTOCOL_VERSION } from '../../src/protocol/team';
import { diffLayout, readLayout } from '../../src/team/layout-entries';
import { diffMarker, readMarker } from '../../src/team/marker-entries';
import { isEqual } from '../../src/util/equality';

const MARKERS_PER_EDIT = 40;
const RULE = { id: 'pulse', name: 'Pulse', severity: 'warning', kind: 'limit', signal: 'pulse', above: 0.5 };
const FIRST_PAGE = createPage('Soak', [createPanel('strip', ['s0'], { vehicles: 'all' })]);

function connectLaptop(relayUrl, author) {
  let socket: { close(): void };
  const team = new TeamClient({
    id: 'soak',
    createCache: () => ({ read: () => null, write() {}, subscribe() {} }),
    isReadOnly: () => false,
    getUrl: (path) => new URL(path, relayUrl),
    openTransport(listener) {
      socket = openTeamSocket(
        () => `${relayUrl.replace('http', 'ws')}${TEAM_PATH}?protocol=${TEAM_PROTOCOL_VERSION}`,
        listener,
      );
      return socket;
    },
  });
  team.status.setState({ author });
  return Object.assign(team, { close: () => socket.close() });
}

const getEntries = (laptop, name) => laptop.getDocument(name).entries;
const writeLayout = (laptop, layout) =>
  laptop.write('layout', diffLayout(getEntries(laptop, 'layout').values(), layout));

export function startTeamLoad(relayUrl, addCleanup) {
  const laptops = ['Strategy', 'Chassis'].map((author) => connectLaptop(relayUrl, author));
  for (const laptop of laptops) addCleanup(laptop.close);
  writeLayout(laptops[0], { ...createLayout([FIRST_PAGE]), alarms: [RULE] });
  let editCount = 0;
  let uncheckedMarkers = [];
  return {
    /** One laptop adds markers with notes, and replaces the second page with a new one. */
    edit() {
      const laptop = laptops[editCount++ % laptops.length];
      const markers = Array.from({ length: MARKERS_PER_EDIT }, (_, index) => {
        const number = editCount * MARKERS_PER_EDIT + index;
        return { id: `m${number}`, atUs: Date.now() * 1000, note: `Note ${number}`, number };
      });
      uncheckedMarkers.push(...markers);
      laptop.write(
        'markers',
        markers.flatMap((marker) => diffMarker(getEntries(laptop, 'markers'), marker.id, marker)),
      );
      const layout = readLayout(getEntries(laptop, 'layout').values());
      const page = createPage(
        `Page ${editCount}`,
        Array.from({ length: 6 }, () => createPanel('strip', ['s0'])),
      );
      if (layout) writeLayout(laptop, { ...layout, pages: [FIRST_PAGE, page] });
    },
    getMarkerEntryCount: () => getEntries(laptops[0], 'markers').size,
    getPageNames: () => readLayout(getEntries(laptops[0], 'layout').values()).pages.map(({ name }) => name),
    /** Returns how a late joiner differs from the laptops, and from the notes written since the last success. */
    async checkConvergence() {
      const lateJoiner = connectLaptop(relayUrl, '');
      await lateJoiner.waitForFirstAttempt();
      lateJoiner.close();
      const lostMarkers = uncheckedMarkers.filter(
        (marker) => !isEqual(readMarker(getEntries(lateJoiner, 'markers'), marker.id)?.value, marker),
      );
      const failures = ['layout', 'markers']
        .filter((name) =>
          laptops.some(
            (laptop) => !isEqual(...[laptop, lateJoiner].map((team) => Object.fromEntries(getEntries(team, name)))),
          ),
        )
        .map((name) => `The laptops and the relay differ in their ${name}.`);
      if (lostMarkers.length > 0) failures.push(`The relay lacks ${lostMarkers.length} notes.`);
      else uncheckedMarkers = [];
      return failures;
    },
  };
}
