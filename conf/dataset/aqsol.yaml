_target_: hldn.data.aqsol.AQSOL
batch_size: null # null suits the dataset's size
