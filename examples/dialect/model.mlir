mini.func @main(%x: !mini.array<2x8xf32>) -> !mini.array<*xf32> {
  %same = mini.tile %x by 1 : !mini.array<2x8xf32> -> !mini.array<*xf32>
  %six = mini.call @triple(%same) : (!mini.array<*xf32>) -> !mini.array<*xf32>
  %grown = mini.repeat 2 from %six : !mini.array<*xf32> -> !mini.array<*xf32> {
  ^round(%a: !mini.array<*xf32>):
    %b = mini.tile %a by 2 : !mini.array<*xf32> -> !mini.array<*xf32>
    mini.yield %b : !mini.array<*xf32>
  }
  mini.return %grown : !mini.array<*xf32>
}

mini.func private @triple(%t: !mini.array<*xf32>) -> !mini.array<*xf32> {
  %u = mini.tile %t by 3 : !mini.array<*xf32> -> !mini.array<*xf32>
  mini.return %u : !mini.array<*xf32>
}
