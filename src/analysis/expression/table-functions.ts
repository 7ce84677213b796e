/** The functions whose later arguments are constants that define a conversion of the first. */
import { countIndexesWhile } from '../../time/binary-search';
import { findUnit, getConversion, type Unit } from '../units';
import { createOperationNode, ExpressionError, type ExpressionNode, type TextRange } from './ast';

/** `lookup(x, x1, y1, x2, y2, …)` interpolates linearly, and holds the end values outside the table. */
export function createLookupNode([input, ...cells]: ExpressionNode[], range: TextRange): ExpressionNode {
  if (cells.length < 4 || cells.length % 2 !== 0)
    throw new ExpressionError('After the signal, lookup needs two or more pairs of an input and its result', range);
  const numbers = cells.map((cell) => {
    if (cell.kind !== 'number' || !Number.isFinite(cell.value))
      throw new ExpressionError('A lookup table has only numbers', cell);
    return cell.value;
  });
  const [inputs, results] = [0, 1].map((parity) => numbers.filter((_, index) => index % 2 === parity)) as [
    number[],
    number[],
  ];
  const direction = Math.sign(inputs[1]! - inputs[0]!);
  const unorderedIndex = inputs.findIndex(
    (value, index) => index > 0 && !((value - inputs[index - 1]!) * direction > 0),
  );
  if (unorderedIndex >= 0)
    throw new ExpressionError("The table's inputs must all rise or all fall", cells[2 * unorderedIndex]!);
  const interpolate = (value: number) => {
    const index = countIndexesWhile(inputs.length, (row) => (value - inputs[row]!) * direction >= 0) - 1;
    if (Number.isNaN(value)) return value;
    if (index < 0 || index === inputs.length - 1) return results[Math.max(0, index)]!;
    const fraction = (value - inputs[index]!) / (inputs[index + 1]! - inputs[index]!);
    return results[index]! + fraction * (results[index + 1]! - results[index]!);
  };
  return createOperationNode(`lookup[${numbers}]`, interpolate, [input!], range);
}

function getUnit(node: ExpressionNode): Unit {
  if (node.kind !== 'signal' || !node.isQuoted)
    throw new ExpressionError('Write the unit in quotes, such as "km/h"', node);
  const unit = findUnit(node.name);
  if (!unit) throw new ExpressionError(`${node.name} is not a unit that can be converted`, node);
  return unit;
}

/** `convert(x, "from", "to")`. */
export function createConversionNode([input, ...unitNodes]: ExpressionNode[], range: TextRange): ExpressionNode {
  const [from, to] = unitNodes.map(getUnit) as [Unit, Unit];
  if (from.quantity !== to.quantity)
    throw new ExpressionError(`A unit of ${from.quantity} cannot be converted to one of ${to.quantity}`, range);
  const { factor, offset } = getConversion(from, to);
  return createOperationNode(`convert[${factor},${offset}]`, (value) => value * factor + offset, [input!], range);
}
