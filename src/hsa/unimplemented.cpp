// The rest of the ROCR_1 list. Some clients drop the GPU if one name is missing, even one that they never call.
#include "hsa/api.h"

// The label gives it the real function's name without its signature, which the arguments going unread makes safe.
#define NOT_IMPLEMENTED(name)                             \
  extern "C" hsa_status_t refuse_##name() __asm__(#name); \
  hsa_status_t refuse_##name() { return wavetank::not_implemented(#name); }

// Images and samplers.
NOT_IMPLEMENTED(hsa_amd_image_create)
NOT_IMPLEMENTED(hsa_amd_image_create_v2)
NOT_IMPLEMENTED(hsa_amd_image_get_info_max_dim)
NOT_IMPLEMENTED(hsa_ext_image_clear)
NOT_IMPLEMENTED(hsa_ext_image_copy)
NOT_IMPLEMENTED(hsa_ext_image_create)
NOT_IMPLEMENTED(hsa_ext_image_create_v2)
NOT_IMPLEMENTED(hsa_ext_image_create_with_layout)
NOT_IMPLEMENTED(hsa_ext_image_data_get_info)
NOT_IMPLEMENTED(hsa_ext_image_data_get_info_v2)
NOT_IMPLEMENTED(hsa_ext_image_data_get_info_with_layout)
NOT_IMPLEMENTED(hsa_ext_image_destroy)
NOT_IMPLEMENTED(hsa_ext_image_destroy_v2)
NOT_IMPLEMENTED(hsa_ext_image_export)
NOT_IMPLEMENTED(hsa_ext_image_get_capability)
NOT_IMPLEMENTED(hsa_ext_image_get_capability_with_layout)
NOT_IMPLEMENTED(hsa_ext_image_import)
NOT_IMPLEMENTED(hsa_ext_image_mipmap_array_get_level)
NOT_IMPLEMENTED(hsa_ext_sampler_create)
NOT_IMPLEMENTED(hsa_ext_sampler_create_v2)
NOT_IMPLEMENTED(hsa_ext_sampler_create_v3)
NOT_IMPLEMENTED(hsa_ext_sampler_destroy)

// Sharing with other processes and with graphics.
NOT_IMPLEMENTED(hsa_amd_external_semaphore_handle_close)
NOT_IMPLEMENTED(hsa_amd_external_semaphore_handle_open)
NOT_IMPLEMENTED(hsa_amd_interop_map_buffer)
NOT_IMPLEMENTED(hsa_amd_interop_map_buffer_with_size)
NOT_IMPLEMENTED(hsa_amd_interop_unmap_buffer)
NOT_IMPLEMENTED(hsa_amd_ipc_memory_attach)
NOT_IMPLEMENTED(hsa_amd_ipc_memory_create)
NOT_IMPLEMENTED(hsa_amd_ipc_memory_detach)
NOT_IMPLEMENTED(hsa_amd_ipc_signal_attach)
NOT_IMPLEMENTED(hsa_amd_ipc_signal_create)
NOT_IMPLEMENTED(hsa_amd_portable_close_dmabuf)
NOT_IMPLEMENTED(hsa_amd_portable_export_dmabuf)
NOT_IMPLEMENTED(hsa_amd_portable_export_dmabuf_v2)
NOT_IMPLEMENTED(hsa_amd_queue_signal_external_semaphore)
NOT_IMPLEMENTED(hsa_amd_queue_wait_external_semaphore)

// Virtual memory, migration, and discarding shared pages.
NOT_IMPLEMENTED(hsa_amd_deregister_deallocation_callback)
NOT_IMPLEMENTED(hsa_amd_memory_migrate)
NOT_IMPLEMENTED(hsa_amd_register_deallocation_callback)
NOT_IMPLEMENTED(hsa_amd_svm_discard_and_prefetch_batch_async)
NOT_IMPLEMENTED(hsa_amd_svm_discard_batch_async)
NOT_IMPLEMENTED(hsa_amd_vmem_export_fabric_handle)
NOT_IMPLEMENTED(hsa_amd_vmem_export_shareable_handle)
NOT_IMPLEMENTED(hsa_amd_vmem_get_access)
NOT_IMPLEMENTED(hsa_amd_vmem_get_alloc_properties_from_handle)
NOT_IMPLEMENTED(hsa_amd_vmem_get_vmem_info)
NOT_IMPLEMENTED(hsa_amd_vmem_handle_create)
NOT_IMPLEMENTED(hsa_amd_vmem_handle_release)
NOT_IMPLEMENTED(hsa_amd_vmem_import_fabric_handle)
NOT_IMPLEMENTED(hsa_amd_vmem_import_shareable_handle)
NOT_IMPLEMENTED(hsa_amd_vmem_map)
NOT_IMPLEMENTED(hsa_amd_vmem_retain_alloc_handle)
NOT_IMPLEMENTED(hsa_amd_vmem_set_access)
NOT_IMPLEMENTED(hsa_amd_vmem_unmap)

// The HSAIL finalizer, and queries on code that is not loaded.
NOT_IMPLEMENTED(hsa_code_object_get_info)
NOT_IMPLEMENTED(hsa_code_object_get_symbol)
NOT_IMPLEMENTED(hsa_code_object_get_symbol_from_name)
NOT_IMPLEMENTED(hsa_code_object_iterate_symbols)
NOT_IMPLEMENTED(hsa_code_object_serialize)
NOT_IMPLEMENTED(hsa_code_symbol_get_info)
NOT_IMPLEMENTED(hsa_executable_load_program_code_object)
NOT_IMPLEMENTED(hsa_ext_program_add_module)
NOT_IMPLEMENTED(hsa_ext_program_create)
NOT_IMPLEMENTED(hsa_ext_program_destroy)
NOT_IMPLEMENTED(hsa_ext_program_finalize)
NOT_IMPLEMENTED(hsa_ext_program_get_info)
NOT_IMPLEMENTED(hsa_ext_program_iterate_modules)

// Profilers.
NOT_IMPLEMENTED(hsa_amd_enable_logging)
NOT_IMPLEMENTED(hsa_amd_spm_acquire)
NOT_IMPLEMENTED(hsa_amd_spm_release)
NOT_IMPLEMENTED(hsa_amd_spm_set_dest_buffer)
NOT_IMPLEMENTED(hsa_ven_amd_pcs_create)
NOT_IMPLEMENTED(hsa_ven_amd_pcs_create_from_id)
NOT_IMPLEMENTED(hsa_ven_amd_pcs_destroy)
NOT_IMPLEMENTED(hsa_ven_amd_pcs_flush)
NOT_IMPLEMENTED(hsa_ven_amd_pcs_iterate_configuration)
NOT_IMPLEMENTED(hsa_ven_amd_pcs_start)
NOT_IMPLEMENTED(hsa_ven_amd_pcs_stop)

// Queues.
NOT_IMPLEMENTED(hsa_amd_counted_queue_acquire)
NOT_IMPLEMENTED(hsa_amd_counted_queue_release)

// Files, batches of copies, and cache settings.
NOT_IMPLEMENTED(hsa_amd_agent_set_attribute)
NOT_IMPLEMENTED(hsa_amd_ais_file_read)
NOT_IMPLEMENTED(hsa_amd_ais_file_write)
NOT_IMPLEMENTED(hsa_amd_memory_async_batch_copy)

// Signals.
NOT_IMPLEMENTED(hsa_amd_signal_batch_create)
NOT_IMPLEMENTED(hsa_amd_signal_batch_destroy)
NOT_IMPLEMENTED(hsa_amd_signal_get_event_id)
NOT_IMPLEMENTED(hsa_amd_signal_wait_all)
