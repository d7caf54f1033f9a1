# Sets `out` to the architectures to compile for. `cards` are the compute capabilities that are present, and `known`
# those that nvcc has, both as in 86. `left_out` gets the cards that the build will not run on.
function(choose_cuda_architectures cards known out left_out)
  set(oldest 75)  # the kernels use Turing's tensor-core instructions
  list(SORT known COMPARE NATURAL)
  set(chosen "")
  set(too_old "")
  foreach(card IN LISTS cards)
    set(nearest "")
    foreach(architecture IN LISTS known)
      if(architecture GREATER_EQUAL oldest AND architecture LESS_EQUAL card)
        set(nearest ${architecture})
      endif()
    endforeach()
    if(NOT nearest)
      list(APPEND too_old ${card})
    elseif(nearest EQUAL card)
      list(APPEND chosen ${card}-real)
    else()
      list(APPEND chosen ${nearest})  # with PTX, for a card that is newer than the toolkit
    endif()
  endforeach()

  # With no card to go by, as on a login node. Machine code also runs on the later cards of its major version.
  if(NOT chosen)
    set(chosen 75-real 80-real 90-real)
  endif()
  # A driver that is as new as the toolkit compiles this PTX for any other card, once.
  list(APPEND chosen 75-virtual)
  list(REMOVE_DUPLICATES chosen)
  set(${out} ${chosen} PARENT_SCOPE)
  set(${left_out} ${too_old} PARENT_SCOPE)
endfunction()
