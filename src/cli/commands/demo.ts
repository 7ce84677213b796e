import { setImmediate, setTimeout } from 'node:timers/promises';
import type { Command } from 'commander';
import type { WireSignal } from '../../protocol/signal';
import { createClock } from '../../relay/clock';
import { SETUP_NOTES } from '../../sim/setup-notes';
import { addServerOptions, createIntegerParser, type ServerCommandOptions } from '../options';

interface DemoOptions extends ServerCommandOptions {
  seed: number;
}

const TICK_INTERVAL_MS = 10;

async function runDemo(options: DemoOptions): Promise<void> {
  const [{ startServer, waitForShutdownSignal }, { Simulation, VEHICLE_SETUPS }, { VEHICLE_DESCRIPTION }] =
    await Promise.all([import('../server'), import('../../sim/simulation'), import('../../sim/simulated-vehicle')]);
  const simulation = new Simulation(options.seed, createClock());
  const server = await startServer(options, {
    defaultSetupNotes: SETUP_NOTES.current,
    history: {
      fromUs: simulation.startUs,
      async load(publisher, preload) {
        for (const { id } of VEHICLE_SETUPS) await publisher.publishDescription(id, VEHICLE_DESCRIPTION);
        while (!simulation.catchUp(preload)) await setImmediate();
      },
    },
  });

  let isRunning = true;
  void waitForShutdownSignal().then(() => {
    isRunning = false;
  });
  while (isRunning) {
    const dueSamples: WireSignal[] = [];
    simulation.advance((signal) => dueSamples.push(signal));
    await server.publish(dueSamples);
    await setTimeout(TICK_INTERVAL_MS);
  }
  await server.close();
}

export function registerDemo(program: Command): void {
  addServerOptions(program.command('demo').description('run two simulated cars, the relay and the dashboard'))
    .option('--seed <number>', 'the random seed of the simulation', createIntegerParser(0, 2 ** 32 - 1), 1)
    .action(runDemo);
}
