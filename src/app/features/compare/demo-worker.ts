import { expose } from 'comlink';
// biome-ignore lint/style/noRestrictedImports: simulating here costs the demo's server nothing, and writes no history
import { simulateEarlierRun } from '../../../sim/earlier-run';

export type SimulateEarlierRun = typeof simulateEarlierRun;

expose(simulateEarlierRun);
