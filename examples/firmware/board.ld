/* The sizes of a small microcontroller, at the addresses of the MPS2 board. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = DEFINED(flash_bytes) ? flash_bytes : 128K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = DEFINED(ram_bytes) ? ram_bytes : 32K
}

ENTRY(board_reset)
coprocessor_access = 0xe000ed88;
PROVIDE(clock_counter = 0x40028018);
stack_top = ORIGIN(RAM) + LENGTH(RAM);

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) } > FLASH
  .rodata : { *(.rodata*) } > FLASH
  .data : { data_start = .; *(.data*) data_end = .; } > RAM AT > FLASH
  .bss : { *(.bss*) zeros_end = .; } > RAM
  data_in_flash = LOADADDR(.data);
  /DISCARD/ : { *(.ARM.exidx*) }
}
