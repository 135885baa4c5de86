import type { Cell } from '../answers';
import type { Surface } from '../parts/canvas';

const ROW_HEIGHT = 20;
const GUTTER = 128;

/** Cells laid out like text: from left to right, and on in the next row. */
export class MapLayout {
  /** Where each cell begins, in pixels along all rows, and last where they end. */
  private readonly starts = [0];
  private readonly rowWidth: number;
  private readonly rowCount: number;

  constructor(
    readonly cells: Cell[],
    width: number,
    height: number,
  ) {
    this.rowWidth = Math.max(width - GUTTER, 1);
    this.rowCount = Math.max(Math.floor(height / ROW_HEIGHT), 1);
    const perUnit =
      (this.rowWidth * this.rowCount) / cells.reduce((sum, cell) => sum + cell.width, 0);
    for (const cell of cells)
      this.starts.push(this.startOf(this.starts.length - 1) + cell.width * perUnit);
  }

  /** A point beside the map counts as the nearest one on it. */
  cellAt(x: number, y: number): number {
    const row = Math.min(Math.max(Math.floor(y / ROW_HEIGHT), 0), this.rowCount - 1);
    return this.cellAlong(
      row * this.rowWidth + Math.min(Math.max(x - GUTTER, 0), this.rowWidth - 1),
    );
  }

  /** The cell that many rows further down, or at least the next one that way. */
  cellBelow(cell: number, rows: number): number {
    const found = this.cellAlong(this.startOf(rows > 0 ? cell + 1 : cell) + rows * this.rowWidth);
    return found === cell ? cell + rows : found;
  }

  draw({ context, colour }: Surface, isMarked: (cell: Cell, index: number) => boolean): void {
    const [free, committed, reserved, image, mark] = [
      'free',
      'committed',
      'reserved',
      'image',
      'text',
    ].map(colour);
    this.cells.forEach((cell, index) => {
      // A mixed cell shows its shares one above the other. What is in use never vanishes.
      const layers = [
        [image, cell.images],
        [reserved, cell.reserved - cell.committed],
        [committed, cell.committed],
      ] as const;
      this.forEachPart(index, (x, y, width) => {
        const drawn = width > 3 ? width - 1 : width;
        let bottom = y + ROW_HEIGHT - 2;
        context.fillStyle = free ?? '';
        context.fillRect(x, y, drawn, ROW_HEIGHT - 2);
        for (const [fill, bytes] of layers.filter((layer) => layer[1] > 0)) {
          const height = Math.max(((ROW_HEIGHT - 2) * bytes) / cell.size, 3);
          bottom = Math.max(bottom - height, y);
          context.fillStyle = fill ?? '';
          context.fillRect(x, bottom, drawn, height);
        }
      });
    });
    context.strokeStyle = mark ?? '';
    context.lineWidth = 2;
    this.cells.forEach((cell, index) => {
      if (isMarked(cell, index))
        this.forEachPart(index, (x, y, width) =>
          context.strokeRect(x, y + 1, width, ROW_HEIGHT - 4),
        );
    });
    this.drawAddresses(context, colour('faint'));
  }

  // Of the first cell that begins in each row.
  private drawAddresses(context: CanvasRenderingContext2D, colour: string): void {
    context.fillStyle = colour;
    context.font = '11px monospace';
    context.textAlign = 'right';
    let labelled = -1;
    this.cells.forEach((cell, index) => {
      const row = Math.floor(this.startOf(index) / this.rowWidth);
      if (row > labelled) context.fillText(`0x${cell.low}`, GUTTER - 8, (row + 0.5) * ROW_HEIGHT);
      labelled = row;
    });
  }

  private forEachPart(cell: number, visit: (x: number, y: number, width: number) => void): void {
    const [start, end] = [this.startOf(cell), this.startOf(cell + 1)];
    for (
      let row = Math.floor(start / this.rowWidth);
      row * this.rowWidth < end && row < this.rowCount;
      row++
    ) {
      const left = Math.max(start - row * this.rowWidth, 0);
      visit(
        GUTTER + left,
        row * ROW_HEIGHT,
        Math.min(end - row * this.rowWidth, this.rowWidth) - left,
      );
    }
  }

  private startOf(cell: number): number {
    return this.starts[cell] ?? 0;
  }

  private cellAlong(position: number): number {
    const next = this.starts.findIndex((start) => start > position);
    return next < 0 ? this.cells.length - 1 : Math.max(next - 1, 0);
  }
}
