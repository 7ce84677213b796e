import { AMBIENT_C } from './car-parameters';
import { STEP_S, stepLowPass } from './math';
import { type Random, sampleNoise } from './random';

export const CELL_COUNT = 128;
export const CELLS_PER_SEGMENT = 16;
const CAPACITY_AH = 14.5;
const CELL_OHMS = 0.0014;
/** The resistance for the part of the voltage sag that builds up and decays over seconds. */
const CELL_POLARISATION_OHMS = 0.0008;
const HOT_CELL_C = 64;

/** How a cell differs from the pack's mean. */
interface CellDeviation {
  offsetV: number;
  extraOhms: number;
  /** The additional voltage drop when the pack is empty. */
  fadeV: number;
  /** The cell's temperature rise above ambient, as a multiple of the pack's mean rise. */
  heatingFactor: number;
}

/** The accumulator: cells in series, each a voltage source behind a resistance. */
export class BatteryPack {
  /** From 0 to 1. */
  charge = 0.9;
  volts = 0;
  amps = 0;
  meanC = 36;
  usedWh = 0;
  regeneratedWh = 0;
  /** While set, the weak cell heats up as if its tab had come loose. */
  isOverheating = false;
  private overheatFraction = 0;
  private polarisationV = 0;
  private readonly weakCellIndex: number;
  private readonly cells: CellDeviation[];

  constructor(random: Random) {
    this.weakCellIndex = Math.floor(random() * CELL_COUNT);
    this.cells = Array.from({ length: CELL_COUNT }, (_, index) => {
      const weakness = index === this.weakCellIndex ? 1 : 0;
      // Cooling air enters at the first segment, and airflow is lowest in the middle of each segment.
      const airflowDeficit = Math.sin((Math.PI * ((index % CELLS_PER_SEGMENT) + 0.5)) / CELLS_PER_SEGMENT);
      const downstreamFraction = Math.floor(index / CELLS_PER_SEGMENT) / (CELL_COUNT / CELLS_PER_SEGMENT);
      return {
        offsetV: 0.008 * sampleNoise(random) - 0.035 * weakness,
        extraOhms: CELL_OHMS * (0.05 * sampleNoise(random) - 0.04 * airflowDeficit + 0.3 * weakness),
        fadeV: 0.012 * sampleNoise(random) + 0.08 * weakness,
        heatingFactor:
          0.75 + 0.25 * airflowDeficit + 0.18 * downstreamFraction + 0.04 * sampleNoise(random) + 0.22 * weakness,
      };
    });
    // Make the deviations sum to zero, so that the cell voltages add up to the pack voltage.
    for (const key of ['offsetV', 'extraOhms', 'fadeV'] as const) {
      const mean = this.cells.reduce((sum, cell) => sum + cell[key], 0) / CELL_COUNT;
      for (const cell of this.cells) cell[key] -= mean;
    }
  }

  step(powerW: number): void {
    const sourceV = CELL_COUNT * (computeOpenCircuitVoltage(this.charge) - this.polarisationV);
    const ohms = CELL_COUNT * CELL_OHMS;
    this.amps = (sourceV - Math.sqrt(sourceV ** 2 - 4 * ohms * powerW)) / (2 * ohms);
    this.volts = sourceV - this.amps * ohms;
    this.polarisationV = stepLowPass(this.polarisationV, this.amps * CELL_POLARISATION_OHMS, 6);
    this.charge -= (this.amps * STEP_S) / 3600 / CAPACITY_AH;
    this.usedWh += (powerW * STEP_S) / 3600;
    this.regeneratedWh += (Math.max(0, -powerW) * STEP_S) / 3600;
    this.meanC = stepLowPass(this.meanC, AMBIENT_C + 0.0028 * this.amps ** 2, 450);
    this.overheatFraction = stepLowPass(this.overheatFraction, this.isOverheating ? 1 : 0, this.isOverheating ? 3 : 6);
  }

  /** Models fitting a charged pack. The energy counters belong to the car, so they are not reset. */
  replacePack(): void {
    this.charge = 0.97;
    this.meanC = AMBIENT_C + 5;
    this.polarisationV = 0;
  }

  getCellVoltage(index: number): number {
    const { offsetV, extraOhms, fadeV } = this.cells[index]!;
    return this.volts / CELL_COUNT + offsetV - extraOhms * this.amps - fadeV * (1 - this.charge);
  }

  getCellTemperatureC(index: number): number {
    const normalC = AMBIENT_C + (this.meanC - AMBIENT_C) * this.cells[index]!.heatingFactor;
    return normalC + ((HOT_CELL_C - normalC) * this.overheatFraction) / (1 + 3 * (index - this.weakCellIndex) ** 2);
  }

  getCellVoltages(): number[] {
    return this.cells.map((_, index) => this.getCellVoltage(index));
  }

  getCellTemperaturesC(): number[] {
    return this.cells.map((_, index) => this.getCellTemperatureC(index));
  }
}

function computeOpenCircuitVoltage(charge: number): number {
  return 3.52 + 0.36 * charge + 0.32 * charge ** 3 - 0.4 * Math.exp(-14 * charge);
}
