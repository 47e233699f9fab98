// The first column of a matrix, as IREE has it once dispatches are formed.
util.func public @main(%x: !hal.buffer_view) -> !hal.buffer_view {
  %n = hal.buffer_view.dim<%x : !hal.buffer_view>[0] : index
  %matrix = hal.tensor.import %x : !hal.buffer_view -> tensor<?x4xf32>{%n}
  %rows = util.assume.int %n<umin = 1, umax = 512> : index
  %column = flow.dispatch.workgroups[%rows](%matrix, %rows) : (tensor<?x4xf32>{%rows}, index) -> tensor<?xf32>{%rows} =
      (%in: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x4xf32>>, %size: index,
       %out: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xf32>>) {
    %m = iree_tensor_ext.dispatch.workload.ordinal %size, 0 : index
    %first = iree_tensor_ext.dispatch.tensor.load %in, offsets = [0, 0], sizes = [%m, 1], strides = [1, 1]
        : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?x4xf32>>{%m} -> tensor<?xf32>
    iree_tensor_ext.dispatch.tensor.store %first, %out, offsets = [0], sizes = [%m], strides = [1]
        : tensor<?xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xf32>>{%m}
    flow.return
  } count(%work: index) -> (index, index, index) {
    %i, %j, %k = iree_tensor_ext.dispatch.workgroup_count_from_slice(%work)
    flow.return %i, %j, %k : index, index, index
  }
  %y = hal.tensor.export %column : tensor<?xf32>{%rows} -> !hal.buffer_view
  util.return %y : !hal.buffer_view
}
