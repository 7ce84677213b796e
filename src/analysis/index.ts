/**
 * The engine's entry point, for loading on demand. `definitions`, `results`, `laps/projection` and `laps/overlay` do
 * not depend on it.
 */
export { FUNCTION_HELP, getCompletions, quoteName } from './expression/completion';
export { getRequiredPatterns } from './patterns';
export { VehicleAnalysis } from './vehicle-analysis';
