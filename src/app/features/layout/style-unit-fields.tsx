import { useStore } from 'zustand';
import { findUnit, listCompatibleUnits, type Unit } from '../../../analysis/units';
import { useSelectedVehicleStyles } from '../../rendering/traces/signal-styles';
import { useActiveSession } from '../../session/session-manager';
import { SelectField, TextField } from '../../ui/fields';
import { getSourceUnit } from '../../workspace/display-units';
import type { StyleRule } from '../../workspace/schema';

interface UnitFieldsProps {
  rule: StyleRule;
  /** The signals that `rule` matches. There is at least one. */
  names: readonly string[];
  onChange(fields: Partial<StyleRule>): void;
}

/** A difference of temperatures follows the choice for temperatures. */
const findSelectableUnit = (text: string) => findUnit(findUnit(text)?.symbol.replace('Δ', '') ?? '');

/** Edits the unit of the samples, and a display unit for each quantity that `names` measure. */
export function UnitFields({ rule, names, onChange }: UnitFieldsProps) {
  const styles = names.map(useSelectedVehicleStyles());
  const describedUnit = useStore(useActiveSession().telemetry, ({ descriptions }) =>
    descriptions
      .values()
      .map(({ signals }) => signals?.find(({ name }) => name === names[0])?.unit)
      .find(Boolean),
  );
  const { displayUnits = [] } = rule;
  const units = [...new Set([...styles.map(getSourceUnit), ...displayUnits])].flatMap(
    (text) => findSelectableUnit(text) ?? [],
  );
  const unitsByQuantity = Map.groupBy(units, ({ quantity }) => quantity);
  const [typed, described] = [findUnit(rule.unit ?? ''), findUnit(describedUnit ?? '')];
  const isRelabelled = typed && typed !== described && typed.quantity === described?.quantity;
  const renderSelect = (unit: Unit) => {
    const isSameQuantity = (text: string) => findUnit(text)?.quantity === unit.quantity;
    const selectUnit = (symbol: string) => {
      const symbols = [...displayUnits.filter((text) => !isSameQuantity(text)), ...(symbol ? [symbol] : [])];
      onChange({ displayUnits: symbols.length > 0 ? symbols : undefined });
    };
    return (
      <SelectField
        key={unit.quantity}
        label={`Show ${unit.quantity} in`}
        value={findUnit(displayUnits.findLast(isSameQuantity) ?? '')?.symbol ?? ''}
        options={[['', 'Not set'], ...listCompatibleUnits(unit).map(({ symbol }) => [symbol, symbol] as const)]}
        onChange={selectUnit}
      />
    );
  };
  return (
    <div className="row style-units">
      <TextField
        label="Unit"
        value={rule.unit ?? ''}
        placeholder={styles.every(({ unit }) => unit === styles[0]!.unit) ? getSourceUnit(styles[0]!) : 'Several'}
        hint={
          units.length > 0
            ? 'As the car sends it'
            : 'As the car sends it. Enter one such as km/h, °C or bar to convert it'
        }
        warning={
          isRelabelled
            ? `The data is in ${describedUnit}. This changes only its label: to convert it, use “Show ${typed.quantity} in”.`
            : undefined
        }
        onChange={(unit) => onChange({ unit: unit || undefined })}
      />
      {Array.from(unitsByQuantity.values(), ([unit]) => renderSelect(unit!))}
    </div>
  );
}
