import type { Marker } from './view';

export type NumberedMarker = Required<Marker>;

/** Gives each marker that has no `number` the lowest unused one, in list order. */
export function numberMarkers(markers: readonly Marker[]): readonly NumberedMarker[] {
  if (markers.every((marker): marker is NumberedMarker => marker.number !== undefined)) return markers;
  const usedNumbers = new Set(markers.map(({ number }) => number));
  let lastNumber = 0;
  const takeUnusedNumber = () => {
    do lastNumber++;
    while (usedNumbers.has(lastNumber));
    return lastNumber;
  };
  return markers.map((marker) => ({ ...marker, number: marker.number ?? takeUnusedNumber() }));
}

/** Returns `markers` with `marker` appended. It keeps its `number` if that is unused, and otherwise gets the next. */
export function appendMarker(markers: readonly Marker[], marker: Marker): NumberedMarker[] {
  const numberedMarkers = numberMarkers(markers);
  const numbers = numberedMarkers.map(({ number }) => number);
  const number =
    marker.number === undefined || numbers.includes(marker.number) ? Math.max(0, ...numbers) + 1 : marker.number;
  return [...numberedMarkers, { ...marker, number }];
}

/** Two screens can give the same number to different markers. The later in `markers` gets the next unused number. */
export function renumberDuplicates(markers: readonly Marker[]): Marker[] {
  const usedNumbers = new Set(markers.map(({ number }) => number));
  const seenNumbers = new Set<number>();
  return markers.map((marker) => {
    let { number } = marker;
    if (number === undefined) return marker;
    if (seenNumbers.has(number)) while (usedNumbers.has(number)) number++;
    usedNumbers.add(number);
    seenNumbers.add(number);
    return number === marker.number ? marker : { ...marker, number };
  });
}
